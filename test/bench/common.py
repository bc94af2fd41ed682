"""What the benchmark's scripts share: the files, their address lists, and timing."""
import os
import random
import re
import select
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SYMRES = str(ROOT / "build/symres")
WORK = ROOT / "build/bench"
MAIN_FILES = ["libc", "python3.11", "libstdc++", "vmlinux", "libjvm", "ceph-osd"]
FLAGS = ["-a", "-f", "-i", "-C", "-e"]

os.environ.pop("DEBUGINFOD_URLS", None)
os.environ["XDG_CACHE_HOME"] = str(WORK / "no-cache")


def path_of(name):
    return os.path.realpath(name if "/" in name else WORK / "files" / name)


def functions(path):
    """The (start, size) of each sized function."""
    table = subprocess.run(["readelf", "-SsW", path], capture_output=True, text=True, errors="replace").stdout
    rows = (line.split() for line in table.splitlines())
    if path.endswith(".ko"):  # each section starts at 0, and a plain address means .text
        text = re.search(r"(\d+)\] \.text ", table).group(1)
        rows = (row for row in rows if row[6:7] == [text])
    return sorted({(int(row[1], 16), int(row[2], 0)) for row in rows
                   if len(row) > 7 and row[3] == "FUNC" and row[2] != "0" and row[6] != "UND"})


def address_list(name, count, seed=1):
    """A file of addresses that are uniform over the bytes of sized functions."""
    listing = WORK / "lists" / f"{Path(name).name}.{count}.{seed}"
    if not listing.exists():
        listing.parent.mkdir(parents=True, exist_ok=True)
        known = functions(path_of(name))
        chance = random.Random(seed)
        picks = chance.choices(known, [size for _, size in known], k=count)
        listing.write_text("".join(f"{start + chance.randrange(size):#x}\n" for start, size in picks))
    return listing


def timed(command, stdin=os.devnull, limit=None, cache=None):
    """A whole process's wall time in seconds, or None if it ran past the limit."""
    environment = dict(os.environ, XDG_CACHE_HOME=str(cache)) if cache else os.environ
    files = [(os.POSIX_SPAWN_OPEN, fd, str(path), flags, 0) for fd, path, flags in
             [(0, stdin, os.O_RDONLY), (1, os.devnull, os.O_WRONLY), (2, os.devnull, os.O_WRONLY)]]
    start = time.perf_counter()
    child = os.posix_spawnp(command[0], [str(word) for word in command], environment, file_actions=files)
    handle = os.pidfd_open(child)
    finished = select.select([handle], [], [], limit)[0]
    seconds = time.perf_counter() - start
    if not finished:
        os.kill(child, 9)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(handle)
    if finished and status not in (0, 1):
        raise SystemExit(f"{command} ended with status {status}")
    return seconds if finished else None


def best_time(command, stdin=os.devnull, limit=None, cache=None, budget=1.0):
    """The best of up to nine runs: as many as fit in the budget of seconds."""
    times = []
    while len(times) < 9 and sum(times) < budget:
        times.append(timed(command, stdin, limit, cache))
        if times[-1] is None:
            return min(times[:-1], default=None)
    return min(times)


def peak_megabytes(command, stdin=os.devnull):
    with open(stdin) as source:
        done = subprocess.run(["time", "-f", "%M", *command], stdin=source, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True)
    return int(done.stderr.split()[-1]) / 1024


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)


def milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f}"
