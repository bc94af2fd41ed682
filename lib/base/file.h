/* Read-only files, on disk or in memory. They are read, never mapped, so a file that is
 * overwritten or truncated while open gives an error, not a signal or another file's bytes. */
#ifndef SYMRES_BASE_FILE_H
#define SYMRES_BASE_FILE_H

#include "base/error.h"

/* What tells one version of a file from another. */
struct file_stamp {
    uint64_t device, inode, size;
    uint64_t modified, changed; /* nanoseconds */
};

struct file {
    char *path;
    int fd;         /* -1 for a file in memory */
    uint8_t *bytes; /* of a file in memory */
    struct file_stamp stamp;
};

/* Refuses anything but a regular file, without blocking on it. */
MUST_CHECK symres_error *file_open(const char *path, struct file **file);
/* Duplicates `fd`. */
MUST_CHECK symres_error *file_from_fd(int fd, const char *path, struct file **file);
/* Copies `bytes`. */
MUST_CHECK symres_error *file_from_memory(const void *bytes, size_t size, const char *path,
                                          struct file **file);
/* Takes the variable's address, to serve as a CLEANUP; the variable may hold NULL. */
void file_close(struct file **file);

/* Reads exactly `size` bytes. A range past the end is SYMRES_ERROR_DAMAGED. */
MUST_CHECK symres_error *file_read(const struct file *file, uint64_t offset, size_t size,
                                   void *buffer);

/* Passes the whole file through `visit`, a part at a time. */
MUST_CHECK symres_error *file_scan(const struct file *file,
                                   void (*visit)(void *context, const uint8_t *bytes, size_t size),
                                   void *context);

/* The stamp of the file now at `path`; all zero if there is none. */
struct file_stamp file_stamp_at(const char *path);

/* True if `size` bytes at `offset` lie within `total`. */
static inline bool fits_within(uint64_t offset, uint64_t size, uint64_t total)
{
    return offset <= total && size <= total - offset;
}

#endif
