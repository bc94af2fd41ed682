#include "input/symbol.h"

#include "support/array.h"

bool symbol_address(symres_module *module, struct word text, uint64_t *address)
{
    uint64_t offset = 0;
    word_symbol_offset(text, &text, &offset);
    char *name = memcpy(allocate(text.size + 1, 1), text.at, text.size);
    symres_symbol symbol = {0};
    if (module)
        symres_error_free(symres_find_symbol(module, name, &symbol));
    free(name);
    *address = symbol.linkage_name ? symbol.address + offset : 0;
    return symbol.linkage_name != NULL;
}
