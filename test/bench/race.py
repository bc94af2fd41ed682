#!/usr/bin/env python3
"""race.py [FILE...]: times `addr2line -a -f -i -C` beside the peers: cold, on one thread, and indexed."""
import os
import shutil
import statistics
import subprocess
import sys

from common import FLAGS, MAIN_FILES, SYMRES, WORK, address_list, best_time, milliseconds, path_of
from common import peak_megabytes, print_table

PEERS = ["llvm-addr2line-19", "addr2line", "eu-addr2line"]
COUNTS = [1, 1000, 100_000]
CACHE = WORK / "cache"


def lists_for(name, count):
    if count > 1:
        return [address_list(name, count)]
    for number, address in enumerate(address_list(name, 9).read_text().split()):
        (WORK / "lists" / f"one.{number}").write_text(address + "\n")
    return [WORK / "lists" / f"one.{number}" for number in range(9)]


def median_time(command, lists, limit=None, cache=None):
    """A run past the limit counts as endless. It is cut short, because it cannot be the best."""
    times = []
    for listing in lists:
        if 2 * times.count(float("inf")) < len(lists):
            times.append(best_time(command, listing, limit, cache, 2 / len(lists)) or float("inf"))
    return statistics.median(times + [float("inf")] * (len(lists) - len(times)))


def race(name, count):
    path, lists = path_of(name), lists_for(name, count)
    best, winner = None, None
    for peer in PEERS:
        seconds = median_time([peer, *FLAGS, path], lists, best and best * 1.1)
        if best is None or seconds < best:
            best, winner = seconds, peer
    own = [SYMRES, "addr2line", *FLAGS, path]
    return winner, best, [median_time(own, lists), median_time([*own, "--threads=1"], lists),
                          median_time(own, lists, cache=CACHE)]


def index_row(name):
    path, gsym = path_of(name), WORK / "gsym"
    command = [SYMRES, "index", "--cache-dir", CACHE / "symres", path]
    size = os.path.getsize(subprocess.run(command, capture_output=True, text=True).stdout.split(" in ")[-1].strip())
    own = best_time(command)
    peer = best_time(["llvm-gsymutil-19", "--convert", path, "--out-file", gsym, "--quiet"])
    peer_size = gsym.stat().st_size
    listing = address_list(name, COUNTS[-1])
    memory = [peak_megabytes([*tool, *FLAGS, path], listing) for tool in ([SYMRES, "addr2line"], PEERS[:1])]
    return [name, milliseconds(own), milliseconds(peer), f"{peer / own:.1f}x", f"{size / 1e6:.1f}",
            f"{peer_size / 1e6:.1f}", f"{memory[0]:.0f}", f"{memory[1]:.0f}", f"{memory[0] / memory[1]:.2f}"]


def main():
    names = sys.argv[1:] or MAIN_FILES
    shutil.rmtree(CACHE, ignore_errors=True)
    print_table("Building the index, and peak memory at 100,000 addresses without one",
                ["file", "index ms", "gsymutil ms", "ratio", "index MB", "GSYM MB", "peak MB", "LLVM's", "share"],
                [index_row(name) for name in names])
    for count in COUNTS:
        results = [race(name, count) for name in names]
        rows = [[name, winner, milliseconds(best), *(f"{milliseconds(own)} ({best / own:.1f}x)" for own in times)]
                for name, (winner, best, times) in zip(names, results)]
        means = [statistics.geometric_mean(best / times[way] for _, best, times in results) for way in range(3)]
        print_table(f"{count:,} address{'es' * (count > 1)}, in ms",
                    ["file", "best peer", "its time", "symres", "one thread", "with an index"],
                    rows + [["geometric mean", "", "", *(f"{mean:.1f}x" for mean in means)]])
    print(f"\n`symres --version` takes {milliseconds(best_time([SYMRES, '--version']))} ms.")


main()
