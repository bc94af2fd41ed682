/* The saved index on disk: a header, packed slices, and a directory of the slices and of the files
 * that they came from. It is a cache in this machine's byte order. Whatever does not check out is
 * ignored, and the debug info answers instead. */
#ifndef SYMRES_INDEX_SAVED_H
#define SYMRES_INDEX_SAVED_H

#include "base/file.h"
#include "index/unit_map.h"

struct saved_slice {
    struct range range;
    uint64_t offset;
    uint64_t size;     /* 0 for addresses that the debug info must answer */
    uint64_t checksum; /* ties the bytes to this place in this index */
};

/* A file that the index depends on. A stamp of zeroes says that there was none. */
struct saved_source {
    const char *path;
    struct file_stamp stamp;
};

/* What an index must have been built from, to be used. */
struct saved_key {
    const char *binary;           /* for listings only */
    struct saved_source dwarf;    /* its path, without links, names the index */
    struct file_stamp supplement; /* zeroes without one */
    uint64_t search;              /* a hash of what steers the search for split units */
};

/* Zeroed, it is absent. */
struct saved_index {
    struct file *file;
    const struct saved_slice *slices;
    struct unit_map map; /* a unit's offset is the number of its slice */
};

/* The table of a slice that is absent or damaged. */
extern const struct table saved_no_table;

/* Leaves the index absent unless there is one that is current. */
MUST_CHECK symres_error *saved_open(const char *cache_dir, const struct saved_key *key,
                                    struct arena *arena, struct saved_index *index);

/* Gives a unit of the index's map its table, unless it has one. */
MUST_CHECK symres_error *saved_load(const struct saved_index *index, struct unit *unit,
                                    struct arena *arena);

/* Zeroed, it has not begun. */
struct saved_writer {
    struct lock lock;
    char *path, *temporary_path;
    int fd;
    uint64_t size;
    VECTOR(struct saved_slice) slices;
};

MUST_CHECK symres_error *saved_writer_begin(struct saved_writer *writer, const char *cache_dir,
                                            const struct saved_key *key);
/* From any thread, in any order. */
MUST_CHECK symres_error *saved_writer_add(struct saved_writer *writer, struct range range,
                                          const void *packed, size_t size);
/* Puts the index in place, in one step. `splits` are the paths tried for split units. */
MUST_CHECK symres_error *saved_writer_commit(struct saved_writer *writer,
                                             const struct saved_key *key,
                                             const struct saved_source *splits, size_t split_count);
/* Removes an index that was not committed. */
void saved_writer_deinit(struct saved_writer *writer);

#endif
