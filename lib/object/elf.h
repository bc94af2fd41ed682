/* What BFD's public interface leaves out of ELF: segments, symbol tables, the dynamic section. */
#ifndef SYMRES_OBJECT_ELF_H
#define SYMRES_OBJECT_ELF_H

#include "object/object.h"

struct elf_header {
    uint64_t segments_offset, sections_offset;
    uint32_t segment_count, section_count;
};

/* Reads the file header, before BFD sees the file. */
MUST_CHECK symres_error *elf_read_header(struct object *object, struct elf_header *header);

/* Adds the rest to an object that BFD has described. */
MUST_CHECK symres_error *elf_complete(struct object *object, const struct elf_header *header);

/* The first section of an SHT_ type that has contents, or NULL. */
struct section *elf_section_of_type(const struct object *object, uint32_t type);

/* The section with a number, or NULL. */
static inline struct section *elf_section(const struct object *object, uint32_t number)
{
    return number < object->elf_section_count ? object->elf_sections[number] : NULL;
}

struct elf_dynamic_entry {
    uint64_t tag, value;
};

typedef VECTOR(struct elf_dynamic_entry) elf_dynamic_vector;

MUST_CHECK symres_error *elf_read_dynamic(const struct object *object, elf_dynamic_vector *entries);

/* The value of the first entry with a tag, or 0. */
uint64_t elf_dynamic_value(const elf_dynamic_vector *entries, uint64_t tag);

/* A symbol table entry in the form that both classes share. */
struct elf_symbol {
    uint64_t value, size;
    uint32_t name;
    uint16_t section;
    uint8_t info, other;
};

static inline size_t elf_symbol_size(const struct object *object)
{
    return object->address_size == 8 ? 24 : 16;
}

ALWAYS_INLINE struct elf_symbol elf_symbol_at(const uint8_t *at, bool wide, bool big_endian)
{
    const uint8_t *info = at + (wide ? 4 : 12);
    return (struct elf_symbol){
        .value = wide ? load_unsigned(at + 8, 8, big_endian) : load_unsigned(at + 4, 4, big_endian),
        .size = wide ? load_unsigned(at + 16, 8, big_endian) : load_unsigned(at + 8, 4, big_endian),
        .name = (uint32_t)load_unsigned(at, 4, big_endian),
        .section = (uint16_t)load_unsigned(info + 2, 2, big_endian),
        .info = info[0],
        .other = info[1],
    };
}

#endif
