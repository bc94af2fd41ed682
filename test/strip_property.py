#!/usr/bin/env python3
"""strip_property.py SYMRES GENERATOR: strips symbols at random, asks about every instruction, and
compares with the unstripped twin. It works in the current folder."""
import itertools
import json
import random
import re
import subprocess
import sys


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def truth_of(twin):
    """For each instruction, the function that holds it; None in padding, and "@plt" in stubs."""
    sizes = {row[3]: int(row[1], 16) for row in map(str.split, run("nm", "-S", twin).splitlines()) if len(row) == 4}
    truth, name, end, stubs = {}, None, 0, False
    for line in run("objdump", "-d", "--no-show-raw-insn", twin).splitlines():
        if line.startswith("Disassembly"):
            stubs = "plt" in line
        elif label := re.fullmatch(r"(\w+) <(.*)>:", line):
            name = label[2]
            end = int(label[1], 16) + (sizes.get(name) or 1 << 32)
        elif instruction := re.match(r" +(\w+):\t", line):
            address = int(instruction[1], 16)
            truth[address] = "@plt" if stubs else name if address < end else None
    return truth


def check(symres, binary, truth, kept):
    """Gives the wrong answers. A function that has kept its symbol must have its name."""
    reply = run(symres, "explain", "--format=json", binary, "-", text="".join(f"{address:#x}\n" for address in truth))
    for (address, true_name), answer in zip(truth.items(), map(json.loads, reply.splitlines()), strict=True):
        name = answer["frames"][-1].get("linkage_name") if answer["frames"] else None
        if name is None:
            right = true_name not in kept and bool(answer["findings"])
        elif true_name == "@plt":
            right = name.endswith("@plt")
        else:  # debug info knows a cold part by its function's name
            right = true_name is not None and name in (true_name, true_name.split(".")[0])
        if not right:
            yield f"{address:#x} is in {true_name}, not {name}"


def main():
    symres, generator = sys.argv[1:]
    chance = random.Random(1)
    asked, failed = 0, False
    builds = itertools.product(["gcc", "clang"], ["bfd", "gold", "lld", "mold"], ["-O0", "-O2", "-Os"])
    for seed, (compiler, linker, level) in enumerate(builds):
        flags = [level, f"-fuse-ld={linker}", *chance.choice([[], ["-g"], ["-fno-asynchronous-unwind-tables"]])]
        source = run("awk", f"-vseed={seed}", "-vcount=25", "-f", generator)
        run(compiler, *flags, "-xc", "-", "-o", "twin", text=source)
        truth = truth_of("twin")
        names = sorted({name for name in truth.values() if name and name != "@plt"})
        for share in (0.2, 0.7):
            removed = [name for name in names if chance.random() < share]
            run("objcopy", *chance.choice([[], ["-g"]]), *(f"-N{name}" for name in removed), "twin", "stripped")
            kept = {name for name in names if name not in removed and re.match(r"f\d|main", name)}
            for fault in itertools.islice(check(symres, "stripped", truth, kept), 5):
                print(compiler, *flags, f"seed {seed}:", fault)
                failed = True
            asked += len(truth)
    print(f"{asked} instructions were asked about")
    sys.exit(1 if failed or asked < 10_000 else 0)


main()
