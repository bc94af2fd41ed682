/* Memory that is handed out piecemeal, from any thread without a lock, and freed all at once. */
#ifndef SYMRES_BASE_ARENA_H
#define SYMRES_BASE_ARENA_H

#include <stdatomic.h>
#include <stddef.h>

/* A zeroed arena is empty and ready. */
struct arena {
    atomic_size_t footprint; /* the total size of the chunks */
    struct arena_chunk *_Atomic chunks;
    struct arena_chunk *_Atomic current; /* small requests are cut from this one */
};

void arena_deinit(struct arena *arena);

/* All of these align to 8 bytes, and give NULL only when memory has run out. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *arena_hex(struct arena *arena, const void *bytes, size_t size);

/* Zeroed address space that costs memory only where it is written. With `dense`, it will be
 * written from one end to the other, so huge pages pay. */
void *pages_reserve(size_t size, _Bool dense);
void pages_release(void *pages, size_t size);

/* Asks for huge pages under a large block from malloc that is about to be filled. */
void pages_expect_dense(void *block, size_t size);

#endif
