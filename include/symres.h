/* libsymres maps addresses to functions, inline chains and lines, and says when an answer
 * cannot be believed. libsymres(3) is the manual.
 *
 * Errors     A function that can fail returns NULL, or an error for symres_error_free().
 *            Results come through the last parameters, and only on success.
 * Lifetimes  Strings live until their module closes. They are bytes from the binary: escape
 *            them before they reach a terminal or JSON.
 * Threads    Any number of threads may use one module at once; closing must come last.
 * The host   The library never prints, exits, or touches signals or the environment. It starts
 *            threads and uses the network only when an option asks.
 */
#ifndef SYMRES_H
#define SYMRES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SYMRES_VERSION "0.1.0"

/* The version of the library in use, such as "0.1.0". */
const char *symres_version(void);

/* ---- Errors ---- */

typedef struct symres_error symres_error;

typedef enum symres_error_code {
    SYMRES_ERROR_MEMORY = 1,
    SYMRES_ERROR_SYSTEM,      /* a file could not be opened, read or written */
    SYMRES_ERROR_NOT_BINARY,  /* empty, or of no known object format */
    SYMRES_ERROR_DAMAGED,     /* truncated, or with headers that contradict each other */
    SYMRES_ERROR_CHANGED,     /* a file was overwritten while open; open it again */
    SYMRES_ERROR_UNSUPPORTED, /* valid, but beyond this build or past a stated limit */
    SYMRES_ERROR_NOT_FOUND,   /* no such symbol or section */
    SYMRES_ERROR_ARGUMENT
} symres_error_code;

symres_error_code symres_error_get_code(const symres_error *error);

/* One line that names the file and the cause. It lives as long as the error. */
const char *symres_error_message(const symres_error *error);

/* Accepts NULL, as does every function that frees or closes. */
void symres_error_free(symres_error *error);

/* ---- Modules: one binary with its debug files ---- */

typedef struct symres_module symres_module;

typedef enum symres_lines {
    SYMRES_LINES_AUTO, /* the library's own index for DWARF and Go, BFD for other formats */
    SYMRES_LINES_BFD   /* BFD's line look-up for everything */
} symres_lines;

/* Zero it, set `size`, then set what you need; NULL means all defaults. Strings are copied. */
typedef struct symres_options {
    size_t size;                   /* sizeof(symres_options) */
    const char *debug_file;        /* tried first, and verified like any other */
    const char *const *debug_dirs; /* NULL-terminated; searched before /usr/lib/debug */
    const char *sysroot;           /* the folder that stands for / of the profiled machine */
    const char *const *source_map; /* NULL-terminated "OLD=NEW" prefixes of source paths */
    const char *cache_dir;         /* saved indexes; default $XDG_CACHE_HOME/symres */
    unsigned threads;              /* threads that one call may use; 0 and 1 start none */
    symres_lines lines;
    size_t most_modules; /* that address spaces keep open; default 128 */
    size_t most_bytes;   /* of memory that those may hold; default 4 GiB */
    bool ignore_saved_index;
    bool debuginfod;             /* ask the servers in $DEBUGINFOD_URLS */
    unsigned debuginfod_seconds; /* time limit for each download; default 60 */
    /* Called during a download, with total 0 while it is unknown. Return false to cancel. */
    bool (*progress)(void *context, const char *build_id, uint64_t done, uint64_t total);
    void *progress_context;
} symres_options;

/* Opens a binary. This reads headers only; the rest is read by the look-ups that need it. */
symres_error *symres_open(const char *path, const symres_options *options, symres_module **module);

/* The same from a descriptor, which is duplicated. `path` names the module and says where its
 * debug files lie. */
symres_error *symres_open_fd(int fd, const char *path, const symres_options *options,
                             symres_module **module);

/* The same from a file's bytes, which are copied. */
symres_error *symres_open_memory(const void *bytes, size_t size, const char *path,
                                 const symres_options *options, symres_module **module);

void symres_close(symres_module *module);

typedef struct symres_module_info {
    const char *path;
    const char *build_id;      /* in hex, or NULL */
    const char *format;        /* "ELF", "PE" or "COFF" */
    const char *machine;       /* such as "x86-64" */
    unsigned address_size;     /* in bytes */
    bool position_independent; /* loaded at an address of the loader's choice */
    bool relocatable;          /* an object file or kernel module */
    uint64_t start, end;       /* the link-time addresses that it occupies */
} symres_module_info;

const symres_module_info *symres_get_info(const symres_module *module);

/* ---- Findings: why an answer is partial or misleading; see symres-findings(7) ---- */

typedef enum symres_finding_code {
    SYMRES_PLT,
    SYMRES_PAST_SYMBOL_END,
    SYMRES_STRIPPED,
    SYMRES_NO_DEBUG_INFO,
    SYMRES_NO_LINE,
    SYMRES_DEBUG_MISMATCH,
    SYMRES_DEBUG_INCOMPLETE,
    SYMRES_DEBUG_CORRUPT,
    SYMRES_FOLDED,
    SYMRES_PADDING,
    SYMRES_NOT_CODE,
    SYMRES_UNMAPPED,
    SYMRES_SPIN_WAIT,
    SYMRES_BINARY_MISMATCH,
    SYMRES_NO_FILE,
    SYMRES_MISSING_FILE,
    SYMRES_FINDING_CODE_COUNT
} symres_finding_code;

/* What the file shows about a finding's cause. The fix depends on it. */
typedef enum symres_cause {
    SYMRES_CAUSE_UNKNOWN,
    SYMRES_CAUSE_STUB,            /* plt: calls `name` in another module */
    SYMRES_CAUSE_IFUNC_STUB,      /* plt: calls the variant of `name` chosen at load time */
    SYMRES_CAUSE_PLT_HEADER,      /* plt: enters the dynamic linker */
    SYMRES_CAUSE_THUNK,           /* plt: extends the reach of a branch to `name` */
    SYMRES_CAUSE_NO_SYMBOL_TABLE, /* past-symbol-end: only exports are left */
    SYMRES_CAUSE_NO_LOCALS,       /* past-symbol-end: the table has no local functions */
    SYMRES_CAUSE_WHOLE_MODULE,    /* no-debug-info */
    SYMRES_CAUSE_PROFILED_BUILD,  /* no-debug-info: the whole module, built with -pg */
    SYMRES_CAUSE_DEBUG_FILE,      /* no-debug-info: it was moved to `path`, which is not here */
    SYMRES_CAUSE_THIS_PART,       /* no-debug-info: other parts have it */
    SYMRES_CAUSE_STARTUP_CODE,    /* no-debug-info: the toolchain's start-up code */
    SYMRES_CAUSE_BUILD_ID,        /* debug-mismatch, binary-mismatch */
    SYMRES_CAUSE_CRC,             /* debug-mismatch */
    SYMRES_CAUSE_MISSING,         /* debug-incomplete: `path` was not found */
    SYMRES_CAUSE_STALE,           /* debug-incomplete: `path` is from another build */
    SYMRES_CAUSE_UNRELOCATED,     /* debug-incomplete: BFD cannot relocate the machine `name` */
    SYMRES_CAUSE_PDB,             /* no-debug-info: it is in the PDB `path` */
    SYMRES_CAUSE_KALLSYMS,        /* no-debug-info: the kernel's list has names only */
    SYMRES_CAUSE_GO_TABLE,        /* stripped: Go's own table still gives names and lines */
    SYMRES_CAUSE_RUNTIME_ADDRESS, /* unmapped: it looks like one */
    SYMRES_CAUSE_FILE_OFFSET,     /* unmapped: as a file offset it would be the address `start` */
    SYMRES_CAUSE_KERNEL_ADDRESS,  /* unmapped: in the kernel's half of the address space */
    SYMRES_CAUSE_NO_MAPPING,      /* unmapped: outside every mapping of an address space */
    SYMRES_CAUSE_BOUNDARIES,      /* binary-mismatch: `distance` of `size` miss an instruction */
    SYMRES_CAUSE_REPLACED,        /* binary-mismatch: `path` is a newer file than the one mapped */
    SYMRES_CAUSE_JIT              /* no-file: executable memory that no map names */
} symres_cause;

/* Evidence that does not apply is NULL or 0. symres-findings(7) lists what each code fills. */
typedef struct symres_finding {
    symres_finding_code code;
    symres_cause cause;
    const char *name;             /* a stub's target, a data object, the folded function */
    const char *blamed;           /* what a tool that takes the nearest symbol would say */
    const char *section;          /* where the address, or the damage, lies */
    const char *path;             /* the file at fault */
    const char *expected, *found; /* build ids or CRCs, in hex */
    const char *detail;           /* the reason, in a few words */
    const char *const *others;    /* NULL-terminated: other names, or the paths tried */
    uint64_t start, end;          /* the stub, unnamed function, filler, object or loop */
    uint64_t size;                /* of the blamed symbol, or the object */
    uint64_t distance;            /* past that symbol's end; into the object or section */
    uint32_t line_before, line_after;
} symres_finding;

/* A code's name, such as "past-symbol-end"; NULL for a value that is no code. */
const char *symres_finding_name(symres_finding_code code);

/* What is wrong, and what to do. Both behave like snprintf and return the full length. */
size_t symres_finding_message(const symres_finding *finding, char *buffer, size_t size);
size_t symres_finding_fix(const symres_finding *finding, char *buffer, size_t size);

/* ---- Look-ups ---- */

/* What is unknown is NULL or 0. */
typedef struct symres_frame {
    const char *function;     /* as a programmer writes it, scope included */
    const char *linkage_name; /* as the linker knows it */
    const char *file;
    uint32_t line, column;
    uint32_t discriminator; /* tells apart the blocks of one line */
    uint32_t function_line; /* where the function is declared */
    bool inlined;           /* into the next frame */
} symres_frame;

typedef struct symres_answer {
    uint64_t address;           /* as asked */
    uint64_t module_address;    /* the link-time address that was looked up */
    symres_module *module;      /* NULL where no file lies behind the address */
    const char *module_name;    /* its path, or what stands for one; NULL outside any mapping */
    const symres_frame *frames; /* innermost first */
    const symres_finding *findings;
    uint32_t frame_count, finding_count;
    uint64_t start, end; /* link-time extent of the code around it, named or not; or 0, 0 */
} symres_answer;

enum {
    SYMRES_FILE_OFFSET = 1,    /* the addresses are offsets into the file */
    SYMRES_RETURN_ADDRESS = 2, /* answer for the call before each address */
    SYMRES_NO_DEMANGLE = 4,    /* quicker: `function` is left NULL */
    SYMRES_NO_FINDINGS = 8     /* quicker: frames only */
};

/* Answers one link-time address. Free the answer with symres_answers_free(). */
symres_error *symres_lookup(symres_module *module, uint64_t address, unsigned flags,
                            symres_answer **answer);

/* Gives an array of `count` answers, in the order asked. Much quicker than one at a time. */
symres_error *symres_lookup_batch(symres_module *module, const uint64_t *addresses, size_t count,
                                  unsigned flags, symres_answer **answers);

/* Frees what one look-up call gave, frames and findings included. */
void symres_answers_free(symres_answer *answers);

/* What to call an answer: its innermost function, or a description such as "unnamed function
 * 0x1230-0x127e". It behaves like snprintf. */
size_t symres_answer_label(const symres_answer *answer, char *buffer, size_t size);

typedef struct symres_symbol {
    const char *name; /* readable */
    const char *linkage_name;
    uint64_t address, size;
} symres_symbol;

/* Finds a symbol by its linkage name, or else by its readable name, with or without parameters.
 * A name that several symbols bear is an error that lists their addresses. */
symres_error *symres_find_symbol(symres_module *module, const char *name, symres_symbol *symbol);

/* The same, among the symbols whose size is `size` once padded, as a kernel oops gives it. */
symres_error *symres_find_sized_symbol(symres_module *module, const char *name, uint64_t size,
                                       symres_symbol *symbol);

/* Finds the data object or function whose extent holds a link-time address. */
symres_error *symres_symbol_at(symres_module *module, uint64_t address, symres_symbol *symbol);

/* Finds a section's extent. The sections of a relocatable file are laid end to end, .text
 * first at 0, so "section + offset" is `start` plus the offset. */
symres_error *symres_find_section(symres_module *module, const char *name, uint64_t *start,
                                  uint64_t *end);

/* ---- Address spaces: from runtime addresses to modules ---- */

typedef struct symres_space symres_space;

/* An empty space. Its modules are opened on first use, with these options. */
symres_error *symres_space_create(const symres_options *options, symres_space **space);

/* Another space that shares the first one's modules, kernel and substitutes, and starts with a
 * copy of its mappings (after fork) or with none (after exec). */
symres_error *symres_space_clone(symres_space *space, bool copy_mappings, symres_space **clone);

void symres_space_destroy(symres_space *space);

typedef struct symres_mapping {
    uint64_t start, end;
    uint64_t offset;      /* in the file, of `start` */
    const char *path;     /* or "[vdso]", "[heap]" and the like; NULL for anonymous memory */
    const char *build_id; /* in hex, if known: the file must then have it */
    bool by_address;      /* `offset` is a link-time address instead */
    bool not_executable;
} symres_mapping;

/* Like mmap and munmap, these replace or cut whatever was mapped there. */
symres_error *symres_space_map(symres_space *space, const symres_mapping *mapping);
symres_error *symres_space_unmap(symres_space *space, uint64_t start, uint64_t end);

/* The first mapping that overlaps a range. Its strings live until the space next changes. */
bool symres_space_find(symres_space *space, uint64_t start, uint64_t end, symres_mapping *mapping);

/* Adds the mappings in a saved copy of /proc/PID/maps. */
symres_error *symres_space_read_maps(symres_space *space, const char *path);

/* Adds those of a live process, with its deleted files, mount namespace and JIT map. */
symres_error *symres_space_read_process(symres_space *space, int pid);

/* Names code generated at run time, from a perf-PID.map. It replaces any earlier one. */
symres_error *symres_space_read_jit_map(symres_space *space, const char *path);

/* Names the kernel's addresses. Either path may be NULL. `text` is the runtime address of _text,
 * which gives the KASLR offset; with 0 it comes from kallsyms, or else there is taken to be none.
 */
symres_error *symres_space_set_kernel(symres_space *space, const char *vmlinux,
                                      const char *kallsyms, uint64_t text);

/* Uses `module` in place of every mapped file that has this path or file name, or its build id. */
symres_error *symres_space_substitute(symres_space *space, const char *name, symres_module *module);

/* Like symres_lookup_batch, for runtime addresses. The answers, with their modules and strings,
 * stay valid until they are freed, whatever happens to the space. */
symres_error *symres_space_lookup(symres_space *space, const uint64_t *addresses, size_t count,
                                  unsigned flags, symres_answer **answers);

/* ---- Inference: where a module was loaded, and whether it is the one that ran ---- */

typedef enum symres_role {
    SYMRES_ROLE_INSTRUCTION, /* the start of one */
    SYMRES_ROLE_RETURN,      /* a return address */
    SYMRES_ROLE_CALL,        /* a return address less one */
    SYMRES_ROLE_CALLER,      /* one of those two */
    SYMRES_ROLE_ANY_BYTE
} symres_role;

#define SYMRES_UNKNOWN_OFFSET UINT64_MAX

/* One distinct address of a list. */
typedef struct symres_sample {
    uint64_t address;
    uint64_t count;
    const char *symbol;     /* what another tool called it, or NULL; only a hint */
    uint64_t symbol_offset; /* from that symbol, or SYMRES_UNKNOWN_OFFSET */
    symres_role role;
} symres_sample;

enum {
    SYMRES_SAMPLED = 1,    /* a processor was seen at each address; they were not typed */
    SYMRES_ALL_INSIDE = 2, /* every address is said to lie in this module */
    SYMRES_AT_RUNTIME = 4, /* they are neither link-time addresses nor file offsets */
    SYMRES_CHECK_EACH = 8  /* verify all of them, and let one miss in code be a mismatch */
};

typedef enum symres_placement {
    SYMRES_PLACED_AS_LINKED, /* they make sense as they are, or in no other way */
    SYMRES_PLACED_AS_OFFSETS,
    SYMRES_PLACED_AT_BASE, /* bases[0], and perhaps others for other processes */
    SYMRES_PLACED_NOWHERE  /* the evidence does not single out one of the bases */
} symres_placement;

/* A base is what is added to link-time addresses. */
typedef struct symres_inference {
    symres_placement placement;
    uint64_t bases[4];
    size_t base_count; /* it may be larger than the array */
    size_t checked;    /* addresses compared with the instructions at bases[0] */
    size_t fitting;    /* those of them that start one */
    bool by_symbols;   /* the hints led to it */
} symres_inference;

/* Works out how the addresses relate to the file at `path`, and maps it in the space accordingly.
 */
symres_error *symres_space_infer(symres_space *space, const char *path,
                                 const symres_sample *samples, size_t count, unsigned flags,
                                 symres_inference *inference);

typedef struct symres_fit {
    bool mismatched;
    /* For the worst module, if so; its strings live until the space next changes. */
    symres_finding finding;
    bool callers_are_calls; /* addresses of SYMRES_ROLE_CALLER have had one subtracted */
} symres_fit;

/* Checks that the addresses start instructions in the mapped files. If they are samples and do
 * not, look-ups in that file give binary-mismatch from then on, and no frames. */
symres_error *symres_space_verify(symres_space *space, const symres_sample *samples, size_t count,
                                  unsigned flags, symres_fit *fit);

/* ---- Profiles: totals over weighted answers, and a diagnosis ---- */

typedef struct symres_profile symres_profile;

typedef struct symres_function_total {
    const char *function;
    const char *module;       /* or NULL */
    const char *inlined_into; /* where most of its inlined samples lie, or NULL */
    uint64_t samples, inlined_samples;
} symres_function_total;

typedef struct symres_line_total {
    const char *file, *function;
    uint32_t line;
    uint64_t samples;
} symres_line_total;

typedef struct symres_remark {
    const char *topic; /* a finding's name, or "inlined", "clone" or "resolved" */
    const char *message, *fix;
    uint64_t samples;
    bool harmless;
} symres_remark;

/* Every array is in order of samples, largest first. */
typedef struct symres_summary {
    uint64_t samples;
    const symres_function_total *functions; /* by innermost frame; they add up to `samples` */
    const symres_line_total *lines;
    const symres_remark *findings; /* one for each code, with all the samples that have it */
    /* Each sample under its chief cause, and then under "inlined" or "clone" if that applies. */
    const symres_remark *diagnosis;
    size_t function_count, line_count, finding_count, diagnosis_count;
} symres_summary;

enum { SYMRES_DIAGNOSIS_ONLY = 1 }; /* quicker: the summary has no lines */

/* A profile is for one thread at a time. */
symres_error *symres_profile_create(unsigned flags, symres_profile **profile);
void symres_profile_destroy(symres_profile *profile);

/* Copies what it needs, so the answer may be freed afterwards. */
symres_error *symres_profile_add(symres_profile *profile, const symres_answer *answer,
                                 uint64_t samples);

/* The summary lives until the next one is asked for, or the profile is destroyed. */
symres_error *symres_profile_summary(symres_profile *profile, const symres_summary **summary);

/* ---- Instructions and source files ---- */

typedef struct symres_instruction {
    uint64_t address;
    uint64_t target;         /* of a direct call or jump, or the slot of an indirect one; or 0 */
    const char *text;        /* NULL for bytes that could not be decoded */
    const char *target_name; /* the function that it enters, if not the present one */
    uint32_t size;
} symres_instruction;

/* Calls `visit` for each instruction from `start`, which must begin one, up to `end`.
 * The instruction and its text live only during the call. */
symres_error *symres_disassemble(symres_module *module, uint64_t start, uint64_t end,
                                 void (*visit)(void *context, const symres_instruction *),
                                 void *context);

typedef enum symres_source_state {
    SYMRES_SOURCE_VERIFIED,   /* equal to its recorded checksum */
    SYMRES_SOURCE_UNVERIFIED, /* present, with no checksum to compare */
    SYMRES_SOURCE_NEWER,      /* no checksum, and changed after the binary was written */
    SYMRES_SOURCE_DIFFERS,    /* not what was compiled */
    SYMRES_SOURCE_MISSING     /* absent, unreadable or not a regular file */
} symres_source_state;

typedef struct symres_source {
    const char *path; /* where it is on this machine, after source_map and sysroot */
    symres_source_state state;
} symres_source;

/* Locates and checks `file`, a file of one of the frames at `address`. */
symres_error *symres_find_source(symres_module *module, uint64_t address, const char *file,
                                 symres_source *source);

/* ---- Audits: what a profiler will be able to show for a module, and why not more ---- */

typedef enum symres_level {
    SYMRES_LEVEL_NOTHING,
    SYMRES_LEVEL_EXPORTS,
    SYMRES_LEVEL_NAMES,
    SYMRES_LEVEL_LINES, /* but some inline frames are lost */
    SYMRES_LEVEL_INLINES
} symres_level;

typedef enum symres_companion {
    SYMRES_COMPANION_DEBUG_FILE,
    SYMRES_COMPANION_SUPPLEMENT, /* dwz */
    SYMRES_COMPANION_SPLIT,      /* .dwo */
    SYMRES_COMPANION_PACKAGE     /* .dwp */
} symres_companion;

typedef enum symres_verdict {
    SYMRES_VERDICT_USED,
    SYMRES_VERDICT_SYMBOLS_ONLY, /* it matches, but has no debug info */
    SYMRES_VERDICT_NOT_FOUND,
    SYMRES_VERDICT_ITSELF, /* it is the binary */
    SYMRES_VERDICT_EMPTY,  /* it holds nothing of use */
    /* From here on, a file was there and was refused. */
    SYMRES_VERDICT_UNREADABLE,
    SYMRES_VERDICT_UNVERIFIABLE,
    SYMRES_VERDICT_BUILD_ID_DIFFERS,
    SYMRES_VERDICT_CRC_DIFFERS,
    SYMRES_VERDICT_UNIT_ID_DIFFERS
} symres_verdict;

typedef enum symres_match {
    SYMRES_MATCH_UNCHECKED,
    SYMRES_MATCH_EQUAL,
    SYMRES_MATCH_DIFFERS
} symres_match;

/* A path that was tried. */
typedef struct symres_candidate {
    const char *path;
    const char *expected, *found; /* the build ids or CRCs that settled it, or NULL */
    const char *detail;           /* why it is unreadable, or NULL */
    symres_companion kind;
    symres_verdict verdict;
    symres_match build_id, crc;
} symres_candidate;

typedef struct symres_producer {
    const char *text; /* the compiler, and its flags if it recorded them */
    size_t units;
} symres_producer;

typedef struct symres_audit {
    symres_level level;
    const char *debug_format; /* "DWARF", "Go's table", "stabs", or NULL */
    const char *debuglink;    /* or NULL */
    uint32_t debuglink_crc;
    bool has_symbol_table, has_exports, has_mini_debug_info;
    const char *pdb_path, *pdb_guid; /* or NULL */
    uint32_t pdb_age;
    /* Stubs, padding and start-up code without lines count for none of these. */
    uint64_t code_bytes, named_bytes, line_bytes, unwind_bytes;
    const symres_symbol *without_lines, *without_names; /* the largest few, largest first */
    const symres_candidate *candidates;
    const symres_producer *producers; /* commonest first */
    const symres_source *sources;     /* only with SYMRES_AUDIT_SOURCES */
    const symres_finding *findings;
    size_t without_lines_count, without_names_count, candidate_count, producer_count;
    size_t source_count, finding_count;
    bool failed; /* debug info is stripped, absent, mismatched, incomplete or corrupt */
} symres_audit;

enum { SYMRES_AUDIT_SOURCES = 1 };

/* Decodes all of a module. The result lives until the module closes. */
symres_error *symres_audit_module(symres_module *module, unsigned flags,
                                  const symres_audit **audit);

typedef struct symres_dependency {
    const char *name;
    const char *path; /* NULL if the loader would not find it */
} symres_dependency;

/* The libraries that an ELF module needs, directly or not, found by the loader's rules without
 * running anything. The array lives until the module closes. */
symres_error *symres_dependencies(symres_module *module, const symres_dependency **dependencies,
                                  size_t *count);

/* ---- Saved indexes ---- */

typedef struct symres_index_info {
    const char *path;   /* of the index */
    const char *binary; /* that it was built from; NULL if the index is unreadable */
    uint64_t size;
    bool current; /* of this version, and its files have not changed since */
} symres_index_info;

/* Decodes all of a module's debug info and saves it, so that later opens answer at once.
 * A module without DWARF has nothing to save: SYMRES_ERROR_NOT_FOUND. */
symres_error *symres_index_save(symres_module *module, symres_index_info *saved);

/* Calls `visit` for each index in `cache_dir` (NULL: the default), and deletes the index if it
 * returns true. The strings live only during the call. */
symres_error *symres_index_visit(const char *cache_dir,
                                 bool (*visit)(void *context, const symres_index_info *),
                                 void *context);

#ifdef __cplusplus
}
#endif

#endif
