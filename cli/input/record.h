/* One address, with all that its line says about it. */
#ifndef SYMRES_CLI_RECORD_H
#define SYMRES_CLI_RECORD_H

#include "input/scan.h"
#include "symres.h"

enum shape {
    SHAPE_LIST,
    SHAPE_COUNTED,
    SHAPE_TABLE,
    SHAPE_OPREPORT,
    SHAPE_GMON,
    SHAPE_PERF,
    /* From here on, addresses are the frames of stacks. */
    SHAPE_PERF_CHAIN,
    SHAPE_BACKTRACE,
    SHAPE_SANITIZER,
    SHAPE_GDB,
    SHAPE_VALGRIND,
    SHAPE_OOPS,
    SHAPE_COUNT,
};

/* What kind of number an address is. */
enum basis { BASIS_UNKNOWN, BASIS_LINK, BASIS_OFFSET, BASIS_RUNTIME, BASIS_SYMBOL, BASIS_COUNT };

struct record {
    enum shape shape;
    enum basis basis;
    uint64_t address;
    uint64_t count; /* 0 for a caller in a sampled stack */
    symres_role role;
    bool sampled;    /* a tool saw it in a running program; nobody typed it */
    uint64_t bias;   /* for BASIS_LINK: `address` is the link-time address plus this */
    uint64_t thread; /* 0 if unknown */
    struct word module, build_id;
    struct word symbol; /* the address itself for BASIS_SYMBOL, and otherwise a hint */
    uint64_t symbol_offset, symbol_size;
};

#endif
