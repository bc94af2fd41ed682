/* What symbols and unwind data say lies at an address, by the first rule of truth: a name is given
 * only if its extent holds the address. */
#ifndef SYMRES_MODULE_EXTENT_H
#define SYMRES_MODULE_EXTENT_H

#include "module/body.h"

struct extent {
    /* The symbol that holds the address or, failing that, the nearest before it, which other
     * tools would name. NULL if there is neither. */
    struct body *symbol;
    bool holds, is_data;
    /* Without a symbol that holds it: the unwind range that does, or else the gap around it. */
    struct range range;
    bool unwound;
};

/* `section` holds the address. */
MUST_CHECK symres_error *extent_find(symres_module *module, const struct section *section,
                                     uint64_t address, struct extent *extent);

/* True for the functions that toolchains add to a program, without debug info. */
bool is_startup_code(const char *name);

#endif
