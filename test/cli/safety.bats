#!/usr/bin/env bats
# Hostile names, limits, and output that cannot be written.
load helpers

@test "names cannot drive the terminal, break JSON or forge a line" {
  binary=$FIXTURES/hostile/controls address=$(known hostile/expanding)
  symres 0 explain --format=json "$binary" "$address"
  python3 -c 'import json, sys; assert json.loads(sys.stdin.buffer.read())["frames"][0]["function"] == "evil\x1b[2J\nmain\ufffd\"\xe9"' <<<"$output"
  symres 0 addr2line -f -e "$binary" "$address"
  printed $'evil\\x1b[2J\\x0amain\\xff"\xc3\xa9\n??:?'
  for command in explain "explain --summary" "explain --format=folded" annotate "llvm-symbolizer -e"; do
    # shellcheck disable=SC2086 # several words
    symres 0 $command "$binary" "$address"
    prints 'evil\x1b'
    lacks "$output" $'\e'
  done
  refuses 'no\x1b\x0asuch' check-debug $'no\e\nsuch'
}

@test "a path in a suggested command is quoted" {
  mkdir "it's; here"
  cp "$FIXTURES"/debug_mismatch/stale{,.debug} "it's; here"
  symres 1 check-debug "it's; here/stale"
  prints "UNSTRIPPED '$PWD/it'\\''s; here/stale.debug'"
}

@test "a full disk or a closed pipe is not success" {
  address=$(known gaps/prog)
  for command in "explain $FIXTURES/gaps/prog $address" "check-debug $FIXTURES/gaps/prog" \
    "addr2line -e $FIXTURES/gaps/prog $address" --help; do
    run -2 sh -c "$SYMRES $command >/dev/full"
    prints "No space left"
  done
  yes "$address" | head -n 200000 >list
  run -2 bash -c "trap '' PIPE; set -o pipefail; $SYMRES addr2line -e $FIXTURES/gaps/prog <list | true"
}

@test "what is past a limit is refused within caps on memory and time" {
  # The sanitizers need more address space than the cap, so this is the plain build in both runs.
  capped() { run bash -c 'ulimit -v 200000 -t 10; exec "$@"' capped "$ROOT/build/symres" "$@"; }
  capped explain "$FIXTURES/hostile/bomb" "$(known hostile/bomb)"
  prints "past the limit of 100 times"
  capped explain "$FIXTURES/hostile/units" "$(known hostile/units 2)" "$(known hostile/units 3)"
  prints "references form a cycle" "limit of 4096"
  capped addr2line -fC -e "$FIXTURES/hostile/expanding" "$(known hostile/expanding)"
  is "${lines[0]}" "$(known hostile/expanding 1 3)"
  capped explain "$FIXTURES/gaps/prog" <(tr '\0' 1 </dev/zero)
  prints "longer than the limit of 1 MiB"
  capped explain "$FIXTURES/gaps/prog" /dev/zero
  prints "is not text"
}

@test "memory follows the distinct addresses, not the lines" {
  run -0 bash -c "ulimit -v 100000; yes $(known gaps/prog) | head -n 20000000 |
    $ROOT/build/symres explain --summary --threads=1 $FIXTURES/gaps/prog"
  prints "20,000,000 samples"
}

@test "pipes, devices and folders never block" {
  mkfifo pipe
  for path in pipe /dev/zero .; do
    refuses "not a regular file" check-debug $path
    refuses "not a regular file" addr2line -e $path 0
    refuses "not a regular file" explain --debug-file $path "$FIXTURES/gaps/prog" 0x1
  done
  mkfifo main.c
  symres 0 annotate --source-map "$FIXTURES/gaps=$PWD" "$FIXTURES/gaps/prog" "$(known gaps/prog)"
  prints "main.c is missing"
}
