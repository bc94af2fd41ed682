/* Names for runtime addresses that come from a text file: kallsyms, or a JIT's perf map. */
#ifndef SYMRES_SPACE_NAME_LIST_H
#define SYMRES_SPACE_NAME_LIST_H

#include "base/arena.h"
#include "base/error.h"
#include "base/range.h"

struct listed_name {
    struct range range;
    const char *name;
    const char *module; /* "[kernel]", a kernel module's name in brackets, or the map's path */
};

/* It never changes once read, and is shared by counting references. */
struct name_list {
    atomic_size_t references;
    VECTOR(struct listed_name) names; /* sorted and disjoint */
    uint64_t kernel_text;             /* the address of _text, or 0 */
    struct arena arena;
};

MUST_CHECK symres_error *name_list_read_kallsyms(const char *path, struct name_list **list);
MUST_CHECK symres_error *name_list_read_jit(const char *path, struct name_list **list);

/* Both accept NULL. */
struct name_list *name_list_retain(struct name_list *list);
void name_list_release(struct name_list **variable);

static inline const struct listed_name *name_list_find(const struct name_list *list,
                                                       uint64_t address)
{
    return list ? RECORD_HOLDING(list->names.items, list->names.count, address) : NULL;
}

#endif
