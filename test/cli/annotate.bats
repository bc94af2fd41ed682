#!/usr/bin/env bats
load helpers

@test "the hottest function's lines and instructions carry their samples" {
  printf '70 %s\n30 %s\n1 main+0\n' "$(known dwarf_forms/gcc5)" "$(known dwarf_forms/gcc5 2)" >list
  symres 0 annotate "$FIXTURES/dwarf_forms/gcc5" list
  prints "outer in $FIXTURES/dwarf_forms/gcc5: 100 of 101 samples" "in inner, inlined at main.c:" "<faraway>" "<abort@plt>" \
    "$(printf '70  70.0%%  %5d      MARK(in);' "$(marked dwarf_forms/main.c in)")" "70  70.0%  $(known dwarf_forms/gcc5)  nop"
  symres 0 annotate "$FIXTURES/dwarf_forms/gcc5" list faraway
  prints "faraway in" "0 of 101"
  symres 2 annotate "$FIXTURES/dwarf_forms/gcc5" list nowhere
  notes "no symbol is named nowhere"
}

@test "it works without symbols" {
  symres 0 annotate "$FIXTURES/stripped_nearest/all.so" "$(known stripped_nearest/all.so 2)"
  prints "unnamed function 0x" "stripped:" "No source is shown" "100.0%  $(known stripped_nearest/all.so 2)  nop"
}

@test "it says why source is missing or stale" {
  map=$FIXTURES/dwarf_forms=$PWD
  symres 0 annotate --source-map "$map" "$FIXTURES/dwarf_forms/clang5" "$(known dwarf_forms/clang5)"
  prints "$PWD/main.c is missing" "--source-map"
  sed 's/MARK(in)/EDITED/' "$FIXTURES/dwarf_forms/main.c" >main.c
  symres 0 annotate --source-map "$map" "$FIXTURES/dwarf_forms/clang5" "$(known dwarf_forms/clang5)"
  prints "main.c is stale"
  lacks "$output" EDITED
}

@test "other machines show their source, with or without assembly" {
  for machine in aarch64 thumb ppc64le riscv64; do
    symres 0 annotate "$FIXTURES/machines/$machine" "$(known machines/$machine)"
    prints "MARK(in);"
    [[ $output == *"  nop"* || ($machine == riscv64 && $output == *"cannot disassemble RISC-V"*) ]]
  done
}
