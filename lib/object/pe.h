/* What BFD's public interface leaves out of PE: the data directories and what they point to. */
#ifndef SYMRES_OBJECT_PE_H
#define SYMRES_OBJECT_PE_H

#include "object/imports.h"
#include "object/symbols.h"

enum pe_directory { PE_EXPORTS, PE_IMPORTS, PE_EXCEPTIONS = 3, PE_DEBUG = 6, PE_DIRECTORIES };

struct pe_headers {
    uint64_t image_base;
    struct range directories[PE_DIRECTORIES];
};

/* The program database that holds a binary's debug info. */
struct pdb_link {
    const char *path; /* NULL if there is none */
    char guid[37];
    uint32_t age;
};

/* Gives `error`, or in its place one that says that BFD does not know the file's machine. */
MUST_CHECK symres_error *pe_explain_refusal(const struct object *object, symres_error *error);

/* Adds the rest to a PE or COFF object that BFD has described. */
MUST_CHECK symres_error *pe_complete(struct object *object);

/* A flag for each symbol of a PE or COFF file, in BFD's order. BFD tells functions from labels
 * only among global symbols. */
MUST_CHECK symres_error *pe_function_symbols(const struct object *object, byte_vector *flags);

/* Each of these finds nothing in a file that is not PE. */
MUST_CHECK symres_error *pe_exports(const struct object *object, named_symbol_visitor *visit,
                                    void *context);
MUST_CHECK symres_error *pe_import_slots(const struct object *object, slot_vector *slots);
MUST_CHECK symres_error *pe_unwind_ranges(const struct object *object, range_vector *ranges);
MUST_CHECK symres_error *pe_pdb_link(const struct object *object, struct pdb_link *link);

#endif
