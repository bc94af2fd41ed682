/* Fails each allocation in turn, in the library and in all that it calls. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name):
// glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);

static long countdown; /* the allocation that brings it to 0 fails */
static long live;

static bool refuses(void)
{
    if (countdown <= 0 || --countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

void *malloc(size_t size)
{
    return refuses() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return refuses() ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    return !memory ? malloc(size) : refuses() ? NULL : __libc_realloc(memory, size ? size : 1);
}

void free(void *memory)
{
    live -= memory != NULL;
    __libc_free(memory);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    long result = refuses() ? -1 : syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    return (void *)result; // NOLINT(performance-no-int-to-ptr)
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

typedef symres_error *scenario(symres_module *module, const struct known *known);

static symres_options options = {.size = sizeof options};

static symres_error *answer(symres_module *module, const struct known *known)
{
    symres_answer *answers;
    uint64_t addresses[] = {known->address, known->address + 1, 0};
    symres_error *error = symres_lookup_batch(module, addresses, 3, 0, &answers);
    if (!error) {
        assert_true(is_known_answer(answers, known));
        symres_answers_free(answers);
    }
    return error;
}

static symres_error *inspect(symres_module *module, const struct known *known)
{
    const symres_audit *audit;
    const symres_dependency *dependencies;
    size_t count;
    symres_symbol symbol;
    symres_error *error = symres_audit_module(module, SYMRES_AUDIT_SOURCES, &audit);
    error = error ? error : symres_dependencies(module, &dependencies, &count);
    error = error ? error : symres_find_symbol(module, known->name, &symbol);
    return error ? error : symres_index_save(module, &(symres_index_info){0});
}

static symres_error *summarise(symres_module *module, const struct known *known)
{
    (void)module;
    symres_space *space = NULL;
    symres_profile *profile = NULL;
    symres_answer *answers = NULL;
    const symres_summary *summary;
    symres_sample sample = {0x555555554000 + known->address, .count = 1};
    symres_error *error = symres_space_create(&options, &space);
    error = error ? error
                  : symres_space_infer(space, known->path, &sample, 1, SYMRES_AT_RUNTIME,
                                       &(symres_inference){0});
    error =
        error ? error : symres_space_verify(space, &sample, 1, SYMRES_SAMPLED, &(symres_fit){0});
    error = error ? error : symres_space_lookup(space, &sample.address, 1, 0, &answers);
    assert_true(error || is_known_answer(answers, known));
    error = error ? error : symres_profile_create(0, &profile);
    error = error ? error : symres_profile_add(profile, answers, 1);
    error = error ? error : symres_profile_summary(profile, &summary);
    symres_profile_destroy(profile);
    symres_answers_free(answers);
    symres_space_destroy(space);
    return error;
}

/* True if the run reached the allocation that was to fail. */
static bool run_once(scenario *run, const struct known *known, long failing)
{
    symres_module *module = NULL;
    countdown = failing;
    symres_error *error = symres_open(known->path, &options, &module);
    error = error ? error : run(module, known);
    bool reached = countdown == 0;
    countdown = 0;
    if (error)
        assert_fails(error, SYMRES_ERROR_MEMORY, "out of memory");
    if (module) /* no failure is remembered */
        assert_succeeds(answer(module, known));
    symres_close(module);
    return reached;
}

static void fail_each(scenario *run, const char *folder, const char *binary)
{
    struct known known = known_answer(folder, binary, 0);
    run_once(run, &known, 0); /* what is loaded once stays */
    size_t descriptors = count_descriptors();
    long failing = 1;
    for (long before = live; run_once(run, &known, failing); failing++)
        if (live != before)
            fail_msg("%s: failing allocation %ld leaks %ld", known.path, failing, live - before);
    assert_true(failing > 20);
    assert_int_equal(count_descriptors(), descriptors);
}

static void look_ups_survive(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"compressed", "zlib"},     {"compressed", "zstd"},
        {"debug_mismatch", "good"}, {"debug_mismatch", "noid"},
        {"dwz_alt", "gnu"},         {"split_dwarf", "gcc5"},
        {"split_dwarf", "pack5"},   {"minidebuginfo", "lib.so"},
        {"plt_lld", "plain"},       {"cxx_names", "full"},
        {"rust_v0", "lib.so"},      {"aranges", "absent"},
        {"spin_wait", "x86"},       {"go_inlines", "internal.stripped"},
        {"aliases", "gcc-lld"},     {"kernel", "packed.ko"},
        {"windows", "gcc.dll"},     {"language_names", "bare"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        fail_each(answer, rows[i][0], rows[i][1]);
}

static void audits_and_indexes_survive(void **state)
{
    (void)state;
    options.cache_dir = scratch_path("cache");
    fail_each(inspect, "dwarf_forms", "clang5");
    fail_each(answer, "dwarf_forms", "clang5");
}

static void spaces_and_profiles_survive(void **state)
{
    (void)state;
    fail_each(summarise, "dwarf_forms", "gcc5");
    fail_each(summarise, "plt_bfd", "stripped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(look_ups_survive),
        cmocka_unit_test(audits_and_indexes_survive),
        cmocka_unit_test(spaces_and_profiles_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
