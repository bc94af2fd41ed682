/* The protocols take "name" or "name+offset" in place of an address. */
#ifndef SYMRES_CLI_SYMBOL_H
#define SYMRES_CLI_SYMBOL_H

#include "input/scan.h"
#include "symres.h"

/* False unless the module, which may be NULL, has one such symbol. */
bool symbol_address(symres_module *module, struct word text, uint64_t *address);

#endif
