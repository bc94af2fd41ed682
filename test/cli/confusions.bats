#!/usr/bin/env bats
# Profiles that mislead other tools. One command gives the true cause and a fix.
load helpers

sample() { record -F 2000 -- "$1" && perf script -F ip >list; }

@test "time in the PLT is not _fini's or _init's" {
  for case in lld:_fini bfd:_init; do
    binary=$PROGRAMS/caller-${case%:*}
    sample "$binary"
    # Where samples fall in so short a loop is up to the processor, so one is added at the stub.
    stub=0x$(objdump -d --no-show-raw-insn "$binary" | awk '/call.*<tiny@plt>/ {print $3}')
    symres 0 explain "$binary" list
    lacks "$output" binary-mismatch
    symres 0 explain "$binary" - <<<"44 $stub"
    prints "tiny@plt" "cost of calling tiny, not of ${case#*:}" "-fno-plt"
  done
}

@test "a hot function past _fini is one unnamed function" {
  sample "$PROGRAMS/late"
  symres 0 explain --summary "$PROGRAMS/late" list
  holds "${lines[1]}" "unnamed function $(hex "$(symbol "$PROGRAMS/late.twin" churn)")-"
  prints "would show _fini" "-Wl,-x"
  # perf's own name for it is wrong, which is no sign of a wrong binary.
  for fields in ip,sym ip,sym,symoff,dso; do
    perf script -F $fields >list
    symres 0 explain --summary "$PROGRAMS/late" list
    holds "${lines[1]}" "unnamed function"
  done
}

@test "a clone that gprof drops is named" {
  "$PROGRAMS/clone"
  symres 0 explain --summary "$PROGRAMS/clone" gmon.out
  holds "${lines[1]}" " hot"
  prints "hot.constprop.0" "frame_dummy" "-fno-ipa-cp"
  symres 0 explain --summary "$PROGRAMS/clone-x" gmon.out
  holds "${lines[1]}" "unnamed function"
  prints "strip -x"
}

@test "a stale debug file is refused aloud" {
  symres 0 explain "$FIXTURES/debug_mismatch/noid" "$(known debug_mismatch/noid)"
  prints "noid.debug is from another build" "CRC" "objcopy --only-keep-debug"
  lacks "$output" former_name
}

@test "one object without -g is told from a whole module" {
  symres 0 explain "$FIXTURES/gc_tombstone/bfd-v5" "$(known gc_tombstone/bfd-v5 1)" "$(known gc_tombstone/bfd-v5 3)"
  prints "50%  no-debug-info" "all in undescribed" "add -g to the object"
}

@test "Fortran that is all MAIN__ was inlined, and -pg is not -g" {
  "$PROGRAMS/waves"
  symres 0 explain --summary "$PROGRAMS/waves" gmon.out
  prints "-pg is not -g" "inlined functions are charged to their caller" "add -g beside -pg"
}
