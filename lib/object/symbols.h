/* The symbols of a binary and its companions, merged. The first few questions are answered by
 * scanning the tables, so that one address never pays for sorting them. */
#ifndef SYMRES_OBJECT_SYMBOLS_H
#define SYMRES_OBJECT_SYMBOLS_H

#include "object/object.h"

/* Among symbols at one address, a later kind and binding make the better name. */
enum symbol_kind {
    SYMBOL_LABEL,   /* local, with neither type nor size; mapping symbols are among them */
    SYMBOL_OBJECT,  /* data */
    SYMBOL_UNTYPED, /* in code, and global or sized */
    SYMBOL_INDIRECT,
    SYMBOL_FUNCTION,
};

enum symbol_binding { BINDING_LOCAL, BINDING_HIDDEN, BINDING_WEAK, BINDING_GLOBAL };

struct symbol {
    uint64_t address, size;
    uint64_t reach; /* the furthest end of any sized symbol up to this one, in a sorted run */
    uint32_t name;  /* in its table's strings */
    uint8_t table, kind, binding;
    bool thumb;
};

typedef VECTOR(struct symbol) symbol_vector;
typedef symres_error *named_symbol_visitor(void *context, struct symbol symbol, const char *name);

/* Symbols sorted by address. */
struct symbol_run {
    const struct symbol *items;
    size_t count;
};

enum { MOST_SYMBOL_TABLES = 6 };

struct symbol_table {
    struct object *object;
    struct section *entries, *strings; /* both NULL for a file that is not ELF */
};

/* Zeroed, it has no tables. */
struct symbols {
    struct symbol_table tables[MOST_SYMBOL_TABLES];
    uint8_t table_count;
    bool has_full_table; /* one that holds more than the exports */
    symbol_vector other; /* of files that are not ELF, named in `other_names` */
    VECTOR(char) other_names;
    atomic_uint scans;
    struct once sort_once;
    symbol_vector sorted;
    struct arena arena;
};

/* Adds an object's tables. This must come before any question. */
MUST_CHECK symres_error *symbols_add(struct symbols *symbols, struct object *object);
void symbols_deinit(struct symbols *symbols);

MUST_CHECK symres_error *symbols_all(struct symbols *symbols, struct symbol_run *run);

/* A run that holds at least the symbols that cover `address`, and all from the nearest one at or
 * before it to the nearest one after it, labels not counting as nearest. */
MUST_CHECK symres_error *symbols_near(struct symbols *symbols, uint64_t address,
                                      struct symbol_run *run);

/* The name, which is "" if the table is damaged. */
MUST_CHECK symres_error *symbol_name(const struct symbols *symbols, const struct symbol *symbol,
                                     const char **name);

/* True if an object's tables have an entry of one of these names, defined or not. */
MUST_CHECK symres_error *symbols_mention(const struct symbols *symbols, const char *const *names,
                                         bool *found);

static inline bool symbol_is_code(const struct symbol *symbol)
{
    return symbol->kind >= SYMBOL_UNTYPED;
}

static inline bool symbol_covers(const struct symbol *symbol, uint64_t address)
{
    return address >= symbol->address && address - symbol->address < symbol->size;
}

#endif
