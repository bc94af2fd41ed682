#include "object/symbols.h"

#include <elf.h>

#include "base/text.h"
#include "object/bfd_bridge.h"
#include "object/elf.h"
#include "object/pe.h"

enum { SCANS_BEFORE_SORTING = 4, ENTRIES_PER_READ = 2048 };

/* Collects symbols: all of them, or those that may be near one address. */
struct scan {
    symbol_vector found; /* first, so that vector_free cleans up a scan */
    bool narrow;
    uint64_t address;
    uint64_t below, above; /* the nearest symbols so far */
};

static symres_error *add_other(void *context, struct symbol symbol, const char *name)
{
    struct symbols *symbols = context;
    symbol.table = symbols->table_count;
    symbol.name = (uint32_t)symbols->other_names.count;
    TRY_ALLOC(VECTOR_APPEND(&symbols->other_names, name, strlen(name) + 1));
    TRY_ALLOC(VECTOR_PUSH(&symbols->other, symbol));
    return NULL;
}

symres_error *symbols_add(struct symbols *symbols, struct object *object)
{
    if (object->format != FORMAT_ELF) {
        size_t before = symbols->other.count;
        TRY(error_if_transient(bfd_bridge_symbols(object, add_other, symbols)));
        symbols->has_full_table |= symbols->other.count > before;
        TRY(error_if_transient(pe_exports(object, add_other, symbols)));
        symbols->tables[symbols->table_count++] = (struct symbol_table){.object = object};
        return NULL;
    }
    static const uint32_t types[] = {SHT_SYMTAB, SHT_DYNSYM};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct section *entries = elf_section_of_type(object, types[i]);
        struct section *strings = entries ? elf_section(object, entries->elf_link) : NULL;
        if (!strings || entries->size < 2 * elf_symbol_size(object))
            continue;
        symbols->tables[symbols->table_count++] = (struct symbol_table){object, entries, strings};
        symbols->has_full_table |= types[i] == SHT_SYMTAB;
    }
    return NULL;
}

void symbols_deinit(struct symbols *symbols)
{
    vector_free(&symbols->other);
    vector_free(&symbols->other_names);
    vector_free(&symbols->sorted);
    arena_deinit(&symbols->arena);
    *symbols = (struct symbols){0};
}

ALWAYS_INLINE bool is_wanted(const struct scan *scan, uint64_t address, uint64_t size)
{
    return address - scan->below <= scan->above - scan->below || scan->address - address < size;
}

static bool collect(struct scan *scan, struct symbol symbol)
{
    if (scan->narrow && symbol.kind != SYMBOL_LABEL) {
        if (symbol.address <= scan->address)
            scan->below = MAXIMUM(scan->below, symbol.address);
        else
            scan->above = MINIMUM(scan->above, symbol.address);
    }
    return VECTOR_PUSH(&scan->found, symbol);
}

/* False for the kinds of entry that mark neither code nor data. */
static bool classify(const struct elf_symbol *entry, bool in_code, struct symbol *symbol)
{
    unsigned binding = ELF64_ST_BIND(entry->info);
    /* A linker turns a hidden global into a local. */
    bool hidden = ELF64_ST_VISIBILITY(entry->other) != STV_DEFAULT;
    symbol->binding = binding == STB_LOCAL  ? (hidden ? BINDING_HIDDEN : BINDING_LOCAL)
                      : binding == STB_WEAK ? BINDING_WEAK
                                            : BINDING_GLOBAL;
    bool label = symbol->binding == BINDING_LOCAL && entry->size == 0;
    switch (ELF64_ST_TYPE(entry->info)) {
    case STT_FUNC: symbol->kind = in_code ? SYMBOL_FUNCTION : SYMBOL_OBJECT; return true;
    case STT_GNU_IFUNC: symbol->kind = SYMBOL_INDIRECT; return in_code;
    case STT_OBJECT: symbol->kind = SYMBOL_OBJECT; return true;
    case STT_NOTYPE:
        symbol->kind = !in_code ? SYMBOL_OBJECT : label ? SYMBOL_LABEL : SYMBOL_UNTYPED;
        return in_code || entry->size > 0;
    default: return false;
    }
}

/* The section of a symbol whose number is too large for its entry. */
static symres_error *extended_section(const struct object *object, uint64_t number,
                                      const struct section **section)
{
    struct cursor bytes;
    TRY(section_view(elf_section_of_type(object, SHT_SYMTAB_SHNDX), 4 * number, 4, &bytes));
    *section = elf_section(object, cursor_u32(&bytes));
    return NULL;
}

/* On big-endian ppc64 a function's symbol may lie on its descriptor, which holds the address. */
static symres_error *follow_descriptor(const struct object *binary, struct symbol *symbol,
                                       const struct section **section)
{
    struct cursor descriptor;
    TRY(object_bytes_at(binary, symbol->address, 8, &descriptor));
    symbol->address = cursor_u64(&descriptor);
    *section = object_section_at(binary, symbol->address);
    return NULL;
}

static symres_error *scan_entry(const struct symbols *symbols, uint8_t table, uint64_t number,
                                const struct elf_symbol *entry, struct scan *scan)
{
    const struct object *object = symbols->tables[table].object;
    struct symbol symbol = {
        .address = entry->value, .size = entry->size, .name = entry->name, .table = table};
    const struct section *section = NULL;
    if (entry->section == SHN_XINDEX)
        TRY(extended_section(object, number, &section));
    else if (entry->section == SHN_UNDEF || entry->section >= SHN_LORESERVE)
        return NULL;
    else
        section = elf_section(object, entry->section);
    if (!section && !object->relocatable) /* the headers that it refers to are gone */
        section = object_section_at(object, symbol.address);
    if (!section || !section->allocated || entry->name == 0)
        return NULL;
    if (object->relocatable)
        symbol.address += section->address;

    bool function =
        ELF64_ST_TYPE(entry->info) == STT_FUNC || ELF64_ST_TYPE(entry->info) == STT_GNU_IFUNC;
    if (function && object->machine == MACHINE_PPC64 && strcmp(section->name, ".opd") == 0)
        TRY(follow_descriptor(symbols->tables[0].object, &symbol, &section));
    if (function && object->machine == MACHINE_ARM) {
        symbol.thumb = symbol.address & 1;
        symbol.address -= symbol.thumb;
    }
    if (!section || !range_holds(section_range(section), symbol.address) ||
        !classify(entry, section->code, &symbol))
        return NULL;
    symbol.size = MINIMUM(symbol.size, section_range(section).end - symbol.address);
    if (is_wanted(scan, symbol.address, symbol.size))
        TRY_ALLOC(collect(scan, symbol));
    return NULL;
}

static symres_error *scan_elf_table(const struct symbols *symbols, uint8_t table, struct scan *scan)
{
    const struct object *object = symbols->tables[table].object;
    struct section *entries = symbols->tables[table].entries;
    size_t size = elf_symbol_size(object);
    /* Elsewhere a value is not yet an address, so it cannot be ruled out early. */
    bool plain_values =
        !object->relocatable && object->machine != MACHINE_ARM && object->machine != MACHINE_PPC64;
    bool wide = object->address_size == 8;
    CLEANUP(vector_free) byte_vector buffer = {0};
    for (uint64_t number = 0; number < entries->size / size;) {
        struct cursor bytes;
        TRY(section_read(entries, number * size, ENTRIES_PER_READ * size, &buffer, &bytes));
        for (; cursor_left(&bytes) >= size; bytes.at += size, number++) {
            struct elf_symbol entry = elf_symbol_at(bytes.at, wide, bytes.big_endian);
            if (!plain_values || is_wanted(scan, entry.value, entry.size))
                TRY(scan_entry(symbols, table, number, &entry, scan));
        }
    }
    return NULL;
}

/* Leaves the wanted symbols in `scan->found`, sorted. */
static symres_error *run_scan(const struct symbols *symbols, struct scan *scan)
{
    for (uint8_t table = 0; table < symbols->table_count; table++)
        if (symbols->tables[table].entries)
            TRY(error_if_transient(scan_elf_table(symbols, table, scan)));
    for (size_t i = 0; i < symbols->other.count; i++)
        TRY_ALLOC(collect(scan, symbols->other.items[i]));

    struct symbol *found = scan->found.items;
    size_t count = 0;
    for (size_t i = 0; i < scan->found.count; i++)
        if (is_wanted(scan, found[i].address, found[i].size))
            found[count++] = found[i];
    scan->found.count = count;
    TRY_ALLOC(RECORDS_SORT(found, count));
    uint64_t reach = 0;
    for (size_t i = 0; i < count; i++)
        found[i].reach = reach = MAXIMUM(reach, found[i].address + found[i].size);
    return NULL;
}

static symres_error *sort_all(void *context)
{
    struct symbols *symbols = context;
    struct scan scan = {.above = UINT64_MAX};
    symres_error *error = run_scan(symbols, &scan);
    if (error)
        vector_free(&scan.found);
    symbols->sorted = scan.found;
    return error;
}

symres_error *symbols_all(struct symbols *symbols, struct symbol_run *run)
{
    TRY(once_run(&symbols->sort_once, sort_all, symbols));
    *run = (struct symbol_run){symbols->sorted.items, symbols->sorted.count};
    return NULL;
}

symres_error *symbols_near(struct symbols *symbols, uint64_t address, struct symbol_run *run)
{
    if (once_done(&symbols->sort_once) || symbols->scans++ >= SCANS_BEFORE_SORTING)
        return symbols_all(symbols, run);
    CLEANUP(vector_free)
    struct scan scan = {.narrow = true, .address = address, .above = UINT64_MAX};
    TRY(run_scan(symbols, &scan));
    run->count = scan.found.count;
    run->items = arena_copy(&symbols->arena, scan.found.items, run->count * sizeof *run->items);
    TRY_ALLOC(run->items);
    return NULL;
}

symres_error *symbol_name(const struct symbols *symbols, const struct symbol *symbol,
                          const char **name)
{
    struct section *strings = symbols->tables[symbol->table].strings;
    if (strings)
        TRY(error_if_transient(section_string(strings, symbol->name, name)));
    else
        *name = symbols->other_names.items + symbol->name;
    if (!*name)
        *name = "";
    return NULL;
}

symres_error *symbols_mention(const struct symbols *symbols, const char *const *names, bool *found)
{
    *found = false;
    for (size_t table = 0; table < symbols->table_count; table++) {
        struct section *strings = symbols->tables[table].strings;
        /* A dynamic table lists what is imported, and is the smaller. */
        bool dynamic_follows = table + 1 < symbols->table_count &&
                               symbols->tables[table + 1].object == symbols->tables[table].object;
        if (!strings || dynamic_follows)
            continue;
        struct cursor bytes;
        TRY(error_if_transient(section_view(strings, 0, strings->size, &bytes)));
        while (cursor_left(&bytes) && !*found)
            *found = is_one_of(cursor_string(&bytes), names);
    }
    return NULL;
}
