#!/bin/bash
# demo.sh SYMRES FOLDER: builds a small program there, and explains two addresses that other tools
# charge to _fini: one in a function whose symbol the linker dropped, and one in the PLT.
set -euo pipefail
symres=$(realpath "$1")
mkdir -p "$2"
cd "$2"
cat >demo.c <<'END'
#include <stdio.h>
static __attribute__((noinline, section("late"))) int churn(int x) { return x * 33 + 7; }
int main(int count, char **words) { return puts(words[0]) + churn(count); }
END
cc -O1 -fuse-ld=lld demo.c -o whole # a twin with all its symbols, to pick the addresses from
cc -O1 -fuse-ld=lld -Wl,-x demo.c -o demo
target() { objdump -d --no-show-raw-insn whole | awk -v name="<$1>" '$2 ~ /^(call|bl)/ && $4 == name {print $3}'; }
printf '%s\n' "56 0x$(target churn)" "44 0x$(target puts@plt)" >addrs.txt

echo "\$ cat addrs.txt"
cat addrs.txt
echo "\$ symres explain demo addrs.txt"
"$symres" explain demo addrs.txt
