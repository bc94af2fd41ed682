#!/usr/bin/env python3
"""agree.py [-v] [FILE...]: compares whole chains of file:line with llvm-symbolizer-19's."""
import collections
import os
import re
import subprocess
import sys

from common import MAIN_FILES, SYMRES, WORK, address_list, path_of, print_table

COUNT = 100_000


def chains(command, listing):
    """For each address, its frames as (function, place). A place without a line is None."""
    with open(listing) as source:
        text = subprocess.run(command, stdin=source, capture_output=True, text=True, errors="replace").stdout
    for reply in text.split("\n\n")[:-1]:
        lines = reply.split("\n")
        places = (re.fullmatch(r"(.*):(\d+):(\d+)", line).groups() for line in lines[1::2])
        yield [(name, (os.path.normpath(file), line, column) if line != "0" else None)
               for name, (file, line, column) in zip(lines[::2], places)]


def difference(ours, theirs):
    own, other = [place for _, place in ours], [place for _, place in theirs]
    if own == other:
        return None
    if own == [None] or other == [None]:
        return "only LLVM has a line" if own == [None] else "only symres has a line"
    if len(own) != len(other):
        return "symres has more frames" if len(own) > len(other) else "LLVM has more frames"
    if own[1:] == other[1:] and None in (own[0], other[0]):
        return "only LLVM has a line" if other[0] else "only symres has a line"
    return "other line"


def compare(name, verbose):
    listing = address_list(name, COUNT)
    flags = ["--no-demangle", "--obj", path_of(name)]
    kinds = collections.defaultdict(list)
    for address, ours, theirs in zip(listing.read_text().split(), chains([SYMRES, "llvm-symbolizer", *flags], listing),
                                     chains(["llvm-symbolizer-19", *flags], listing), strict=True):
        kinds[difference(ours, theirs)].append((address, ours, theirs))
    agreed = kinds.pop(None, [])
    with_line = sum(ours[0][1] is not None for _, ours, _ in agreed)
    for kind, cases in kinds.items() if verbose else []:
        for address, ours, theirs in cases[:3]:
            print(f"{name} {address}: {kind}\n  symres {ours}\n  LLVM   {theirs}")
    return [name, f"{100 * len(agreed) / COUNT:.3f}%", f"{with_line:,}",
            "; ".join(f"{kind}: {len(cases)}" for kind, cases in kinds.items())]


def main():
    names = [word for word in sys.argv[1:] if word != "-v"]
    names = names or MAIN_FILES + sorted(set(os.listdir(WORK / "files")) - set(MAIN_FILES))
    print_table("Agreement with llvm-symbolizer-19", ["file", "agree", "of those, with a line", "differences"],
                [compare(name, "-v" in sys.argv) for name in names])


main()
