/* One opened object file: its format, machine, sections and segments. */
#ifndef SYMRES_OBJECT_OBJECT_H
#define SYMRES_OBJECT_OBJECT_H

#include "base/arena.h"
#include "base/file.h"
#include "object/section.h"

enum format { FORMAT_ELF, FORMAT_PE, FORMAT_COFF };

enum machine {
    MACHINE_OTHER,
    MACHINE_X86_64,
    MACHINE_I386,
    MACHINE_AARCH64,
    MACHINE_ARM,
    MACHINE_RISCV,
    MACHINE_PPC64,
    MACHINE_PPC,
    MACHINE_S390,
    MACHINE_MIPS,
};

/* A part of the file that the loader maps. */
struct segment {
    struct range range;
    uint64_t file_offset, file_size;
    bool code;
};

struct object {
    struct file *file;
    struct arena arena;
    enum format format;
    enum machine machine;
    const char *machine_name;
    uint8_t address_size;
    bool big_endian, relocatable, position_independent;
    bool can_relocate;    /* the linked BFD knows this machine's relocations */
    const char *build_id; /* in hex, or NULL */

    struct section *sections;
    size_t section_count;
    struct placed_section *placed; /* those with addresses, in order and disjoint */
    size_t placed_count;
    struct segment *segments;
    size_t segment_count;
    struct range extent; /* of all that is loaded */

    struct section **elf_sections; /* by their number in the file; may hold NULL */
    size_t elf_section_count;
    struct range elf_dynamic;   /* file offsets of the dynamic segment */
    uint64_t elf_unwind_header; /* the file offset of .eh_frame_hdr, or 0 */
    struct pe_headers *pe;
    uint32_t coff_symbols, coff_symbol_count; /* the file offset of the table, and its entries */
    struct bfd_session *line_session;         /* opened by the first BFD line look-up */
};

struct placed_section {
    struct range range;
    struct section *section;
};

/* Reads the headers. Takes over `file`, even on failure. */
MUST_CHECK symres_error *object_open(struct file *file, struct object **object);
MUST_CHECK symres_error *object_open_path(const char *path, struct object **object);
/* Takes the variable's address, to serve as a CLEANUP; the variable may hold NULL. */
void object_close(struct object **variable);

/* Each gives NULL if there is none. */
struct section *object_section(const struct object *object, const char *name);
struct section *object_section_at(const struct object *object, uint64_t address);
/* A section that has contents. ".debug_x" also finds ".zdebug_x". */
struct section *object_contents(const struct object *object, const char *name);

/* The link-time address of a file offset; false if the loader does not map it. */
bool object_address_of(const struct object *object, uint64_t offset, uint64_t *address);

/* Up to `size` bytes at a link-time address; fewer at a section's end, and none where the file
 * does not hold them. */
MUST_CHECK symres_error *object_bytes_at(const struct object *object, uint64_t address,
                                         uint64_t size, struct cursor *bytes);

/* On ARM, the lowest bit of a code address says Thumb, and is no part of the address. */
static inline uint64_t object_code_address(const struct object *object, uint64_t address)
{
    return object->machine == MACHINE_ARM ? address & ~(uint64_t)1 : address;
}

static inline bool object_is_x86(const struct object *object)
{
    return object->machine == MACHINE_X86_64 || object->machine == MACHINE_I386;
}

/* The memory that the object holds now. */
size_t object_footprint(const struct object *object);

#endif
