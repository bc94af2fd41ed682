/* Offsets and sizes follow Microsoft's "PE Format". */
#include "object/pe.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SIGNATURE_POINTER = 0x3c,
    OPTIONAL_HEADER = 24,
    MAGIC_PE32_PLUS = 0x20b,
    COFF_I386 = 0x14c,
    COFF_AMD64 = 0x8664,
    DYNAMIC_BASE = 0x40,
    DEBUG_TYPE_CODEVIEW = 2,
    MOST_IMPORTS = 1 << 20,
};

static symres_error *read_optional_header(struct object *object, struct cursor header)
{
    struct pe_headers *pe = object->pe = arena_zeroed(&object->arena, 1, sizeof *pe);
    TRY_ALLOC(pe);
    size_t word = object->address_size = cursor_u16(&header) == MAGIC_PE32_PLUS ? 8 : 4;
    cursor_skip(&header, 30 - word);
    pe->image_base = cursor_unsigned(&header, word);
    cursor_skip(&header, 38);
    object->position_independent = cursor_u16(&header) & DYNAMIC_BASE;
    cursor_skip(&header, 4 * word + 4);
    uint32_t count = cursor_u32(&header);
    for (uint32_t i = 0; i < MINIMUM(count, PE_DIRECTORIES); i++) {
        uint64_t start = pe->image_base + cursor_u32(&header);
        pe->directories[i] = (struct range){start, start + cursor_u32(&header)};
    }
    return NULL;
}

symres_error *pe_function_symbols(const struct object *object, byte_vector *flags)
{
    enum { ENTRY = 18, TYPE_AT = 14, AUXILIARY_COUNT_AT = 17, TYPE_FUNCTION = 0x20 };
    size_t size = (size_t)(object->coff_symbol_count * (uint64_t)ENTRY);
    if (!fits_within(object->coff_symbols, size, object->file->stamp.size))
        return NULL;
    CLEANUP(free_pointer) uint8_t *entries = malloc(size + 1);
    TRY_ALLOC(entries);
    TRY(file_read(object->file, object->coff_symbols, size, entries));
    for (size_t at = 0; at < size; at += ENTRY * (1 + (size_t)entries[at + AUXILIARY_COUNT_AT]))
        TRY_ALLOC(VECTOR_PUSH(flags, (entries[at + TYPE_AT] & 0x30) == TYPE_FUNCTION));
    return NULL;
}

symres_error *pe_explain_refusal(const struct object *object, symres_error *error)
{
    uint8_t raw[6] = {0};
    symres_error_free(file_read(object->file, SIGNATURE_POINTER, 4, raw));
    symres_error_free(file_read(object->file, load_unsigned(raw, 4, false), sizeof raw, raw));
    unsigned machine = (unsigned)load_unsigned(raw + 4, 2, false);
    if (error_is_transient(error) || memcmp(raw, "PE\0", 4) != 0 || machine == COFF_AMD64 ||
        machine == COFF_I386)
        return error;
    symres_error_free(error);
    return error_new(SYMRES_ERROR_UNSUPPORTED,
                     "%s: is PE for the machine 0x%x; only x86 is supported", object->file->path,
                     machine);
}

symres_error *pe_complete(struct object *object)
{
    const struct file *file = object->file;
    uint8_t raw[256] = {0};
    uint64_t start = 0;
    if (object->format == FORMAT_PE) {
        TRY(file_read(file, SIGNATURE_POINTER, 4, raw));
        start = load_unsigned(raw, 4, false);
    }
    TRY(file_read(file, start, (size_t)MINIMUM(sizeof raw, file->stamp.size - start), raw));
    const uint8_t *header = raw + (object->format == FORMAT_PE ? 4 : 0);
    uint64_t machine = load_unsigned(header, 2, false);
    object->coff_symbols = (uint32_t)load_unsigned(header + 8, 4, false);
    object->coff_symbol_count = (uint32_t)load_unsigned(header + 12, 4, false);
    object->machine = machine == COFF_AMD64  ? MACHINE_X86_64
                      : machine == COFF_I386 ? MACHINE_I386
                                             : MACHINE_OTHER;
    object->machine_name = machine == COFF_AMD64  ? "x86-64"
                           : machine == COFF_I386 ? "i386"
                                                  : "unknown machine";
    object->address_size = machine == COFF_I386 ? 4 : 8;
    for (size_t i = 0; i < object->section_count; i++) {
        const struct section *section = &object->sections[i];
        if (section->file_size &&
            !fits_within(section->file_offset, section->file_size, file->stamp.size))
            return error_new(SYMRES_ERROR_DAMAGED, "%s: the file is truncated", file->path);
    }
    if (object->format != FORMAT_PE)
        return NULL;
    return read_optional_header(
        object, cursor_over(raw + OPTIONAL_HEADER, sizeof raw - OPTIONAL_HEADER, false));
}

static symres_error *view_directory(const struct object *object, enum pe_directory which,
                                    struct cursor *bytes)
{
    struct range range = object->pe ? object->pe->directories[which] : (struct range){0};
    return object_bytes_at(object, range.start, range.end - range.start, bytes);
}

static symres_error *view_relative(const struct object *object, uint64_t offset, uint64_t size,
                                   struct cursor *bytes)
{
    return object_bytes_at(object, object->pe->image_base + offset, size, bytes);
}

static symres_error *relative_string(const struct object *object, uint64_t offset,
                                     const char **string)
{
    uint64_t address = object->pe->image_base + offset;
    struct section *section = object_section_at(object, address);
    return section_string(section, section ? address - section->address : 0, string);
}

symres_error *pe_exports(const struct object *object, named_symbol_visitor *visit, void *context)
{
    struct cursor directory;
    TRY(view_directory(object, PE_EXPORTS, &directory));
    if (!cursor_skip(&directory, 20))
        return NULL;
    uint64_t address_count = cursor_u32(&directory);
    uint64_t name_count = cursor_u32(&directory);
    struct cursor addresses;
    struct cursor names;
    struct cursor ordinals;
    TRY(view_relative(object, cursor_u32(&directory), 4 * address_count, &addresses));
    TRY(view_relative(object, cursor_u32(&directory), 4 * name_count, &names));
    TRY(view_relative(object, cursor_u32(&directory), 2 * name_count, &ordinals));
    while (cursor_left(&names) >= 4 && cursor_left(&ordinals) >= 2) {
        struct cursor entry = addresses;
        cursor_skip(&entry, 4 * (uint64_t)cursor_u16(&ordinals));
        uint64_t address = object->pe->image_base + cursor_u32(&entry);
        const struct section *section = object_section_at(object, address);
        const char *name;
        TRY(relative_string(object, cursor_u32(&names), &name));
        /* An address inside the directory names a forwarder, not code. */
        if (entry.failed || !name || !section ||
            range_holds(object->pe->directories[PE_EXPORTS], address))
            continue;
        struct symbol symbol = {.address = address,
                                .kind = section->code ? SYMBOL_FUNCTION : SYMBOL_OBJECT,
                                .binding = BINDING_GLOBAL};
        TRY(visit(context, symbol, name));
    }
    return NULL;
}

static symres_error *add_library_slots(const struct object *object, uint64_t names,
                                       uint64_t addresses, slot_vector *slots)
{
    size_t word = object->address_size;
    for (uint64_t offset = 0; slots->count < MOST_IMPORTS; offset += word) {
        struct cursor bytes;
        TRY(view_relative(object, names + offset, word, &bytes));
        uint64_t entry = cursor_unsigned(&bytes, word);
        if (entry == 0)
            break;
        struct slot slot = {.address = object->pe->image_base + addresses + offset};
        bool by_ordinal = entry >> (8 * word - 1);
        if (!by_ordinal)
            TRY(relative_string(object, entry + 2, &slot.name));
        TRY_ALLOC(VECTOR_PUSH(slots, slot));
    }
    return NULL;
}

symres_error *pe_import_slots(const struct object *object, slot_vector *slots)
{
    struct cursor directory;
    TRY(view_directory(object, PE_IMPORTS, &directory));
    for (;;) {
        uint32_t names = cursor_u32(&directory);
        cursor_skip(&directory, 12);
        uint32_t addresses = cursor_u32(&directory);
        if (addresses == 0)
            return NULL;
        TRY(add_library_slots(object, names ? names : addresses, addresses, slots));
    }
}

symres_error *pe_unwind_ranges(const struct object *object, range_vector *ranges)
{
    struct cursor entries;
    TRY(view_directory(object, PE_EXCEPTIONS, &entries));
    while (object->machine == MACHINE_X86_64 && cursor_left(&entries) >= 12) {
        struct range range;
        range.start = object->pe->image_base + cursor_u32(&entries);
        range.end = object->pe->image_base + cursor_u32(&entries);
        cursor_skip(&entries, 4);
        TRY_ALLOC(VECTOR_PUSH(ranges, range));
    }
    return NULL;
}

static void read_codeview(struct cursor record, struct pdb_link *link)
{
    struct cursor signature = cursor_take(&record, 4);
    uint32_t first = cursor_u32(&record);
    uint16_t second = cursor_u16(&record);
    uint16_t third = cursor_u16(&record);
    record.big_endian = true; /* the last eight bytes of a GUID are written in order */
    uint16_t fourth = cursor_u16(&record);
    uint64_t last = cursor_unsigned(&record, 6);
    record.big_endian = false;
    link->age = cursor_u32(&record);
    const char *path = cursor_string(&record);
    /* MinGW's linker writes a record without a path, as a build id. */
    if (record.failed || memcmp(signature.at, "RSDS", 4) != 0 || !path[0])
        return;
    link->path = path;
    (void)snprintf(link->guid, sizeof link->guid, "%08X-%04X-%04X-%04X-%012llX", first, second,
                   third, fourth, last & 0xffffffffffffULL);
}

symres_error *pe_pdb_link(const struct object *object, struct pdb_link *link)
{
    *link = (struct pdb_link){0};
    struct cursor directory;
    TRY(view_directory(object, PE_DEBUG, &directory));
    while (!link->path && cursor_skip(&directory, 12)) {
        uint32_t type = cursor_u32(&directory);
        uint32_t size = cursor_u32(&directory);
        struct cursor record;
        TRY(view_relative(object, cursor_u32(&directory), size, &record));
        cursor_skip(&directory, 4);
        if (type == DEBUG_TYPE_CODEVIEW)
            read_codeview(record, link);
    }
    return NULL;
}
