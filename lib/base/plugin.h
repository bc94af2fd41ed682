/* Libraries that are loaded only when needed. */
#ifndef SYMRES_BASE_PLUGIN_H
#define SYMRES_BASE_PLUGIN_H

#include <dlfcn.h>

/* Sets a function pointer from a dlopen handle; false if the library lacks the function. */
#define LOAD_FUNCTION(library, pointer, name)                                                      \
    (((pointer) = __extension__(__typeof__(name) *) dlsym(library, #name)) != NULL)

#endif
