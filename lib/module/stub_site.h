/* Names linker stubs after their targets. */
#ifndef SYMRES_MODULE_STUB_SITE_H
#define SYMRES_MODULE_STUB_SITE_H

#include "module/site.h"

/* Settles a site in a section of stubs. */
MUST_CHECK symres_error *stub_site_settle(symres_module *module, uint64_t address,
                                          struct site *site);

/* Turns a site among ordinary code into a stub, if it is a thunk. */
MUST_CHECK symres_error *stub_site_thunk(symres_module *module, uint64_t address,
                                         struct site *site);

#endif
