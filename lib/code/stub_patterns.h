/* Recognises the stubs of machines with fixed instruction formats by their bits, which works
 * whatever the installed capstone knows. */
#ifndef SYMRES_CODE_STUB_PATTERNS_H
#define SYMRES_CODE_STUB_PATTERNS_H

#include "code/disassembler.h"

/* If the code begins like a stub, gives the slot that it loads and how many bytes say so;
 * otherwise 0. */
size_t stub_pattern_match(const struct code *code, uint64_t *slot);

#endif
