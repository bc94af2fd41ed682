/* What the library's tests share. They run in the project's top folder. */
#ifndef SYMRES_TEST_SUPPORT_H
#define SYMRES_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "symres.h"

#define FIXTURE(path) "build/fixtures/" path

#define assert_succeeds(call) check_success((call), __FILE__, __LINE__)
#define assert_fails(call, code, words) check_failure((call), (code), (words), __FILE__, __LINE__)

void check_success(symres_error *error, const char *file, int line);
void check_failure(symres_error *error, symres_error_code code, const char *words, const char *file,
                   int line);

/* A row of a fixture's cases.tsv. */
struct known {
    char path[256];
    uint64_t address;
    char name[128];
    uint32_t line; /* 0 if it has none */
    char note[256];
};

/* The binary's row of that number, counting from 0. */
struct known known_answer(const char *folder, const char *binary, int number);

/* The number after a tag such as "[offset=" in a row's note. */
uint64_t known_tag(const struct known *known, const char *tag);

/* True if the answer has the row's outermost name and innermost line. It asserts nothing, so any
 * thread may call it. */
bool is_known_answer(const symres_answer *answer, const struct known *known);

/* The answer's finding of a code. The test fails if there is none. */
const symres_finding *finding_of(const symres_answer *answer, symres_finding_code code);

symres_module *open_fixture(const char *path, const symres_options *options);

/* A path in a folder that goes when the program ends. It lasts for the next few calls. */
const char *scratch_path(const char *name);

/* Both give `to`. An existing file is overwritten in place. */
const char *copy_file(const char *from, const char *to);
const char *write_text(const char *to, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For the caller to free. */
void *read_file(const char *path, size_t *size);

size_t count_descriptors(void);

/* A seeded generator. */
uint64_t next_random(uint64_t *state);

#endif
