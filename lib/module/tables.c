#include "module/tables.h"

#include "golang/function.h"

void inquiry_end(struct inquiry *inquiry)
{
    if (inquiry->decoder)
        decoder_destroy(&inquiry->decoder);
}

static bool uses_saved(const struct inquiry *inquiry)
{
    return inquiry->module->saved.file && !inquiry->skip_saved;
}

symres_error *tables_first_map(const struct inquiry *inquiry, const struct unit_map **map)
{
    static const struct unit_map empty;
    symres_module *module = inquiry->module;
    *map = uses_saved(inquiry) ? &module->saved.map
           : module->dwarf     ? &module->dwarf->listed
                               : &empty;
    return module->dwarf && !uses_saved(inquiry) ? dwarf_map_listed(module->dwarf) : NULL;
}

symres_error *tables_load(struct inquiry *inquiry, const struct unit_map *map, struct unit *unit)
{
    symres_module *module = inquiry->module;
    if (map == &module->saved.map)
        return saved_load(&module->saved, unit, &module->arena);
    TRY(decoder_need(&inquiry->decoder));
    return dwarf_decode(module->dwarf, unit, inquiry->decoder);
}

static inline symres_error *table_in(struct inquiry *inquiry, const struct unit_map *map,
                                     uint64_t address, const struct table **table)
{
    struct unit *unit = unit_map_find(map, address);
    if (unit && !unit->table)
        TRY(tables_load(inquiry, map, unit));
    *table = unit ? unit->table : NULL;
    return NULL;
}

symres_error *tables_unit_table(struct inquiry *inquiry, uint64_t address, bool survey,
                                const struct table **table)
{
    struct dwarf *dwarf = inquiry->module->dwarf;
    *table = NULL;
    if (!dwarf)
        return NULL;
    if (uses_saved(inquiry)) {
        TRY(table_in(inquiry, &inquiry->module->saved.map, address, table));
        if (*table != &saved_no_table)
            return NULL;
    }
    TRY(dwarf_map_listed(dwarf));
    TRY(table_in(inquiry, &dwarf->listed, address, table));
    if (*table || !(survey || once_done(&dwarf->survey.once)))
        return NULL;
    TRY(dwarf_map_unlisted(dwarf));
    return table_in(inquiry, &dwarf->unlisted, address, table);
}

symres_error *tables_go_function(symres_module *module, uint64_t number, const struct table **table)
{
    if ((*table = memo_find(&module->go_tables, number)) != NULL)
        return NULL;
    struct table *made;
    TRY(go_function_table(&module->go, number, &module->arena, &made));
    TRY_ALLOC(*table = memo_add(&module->go_tables, &module->arena, number, made));
    return NULL;
}
