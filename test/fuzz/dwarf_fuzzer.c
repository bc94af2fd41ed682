/* The debug sections of a sound file, and those of split units. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "exercise.h"

static struct model models[] = {
    {.path = "build/fixtures/dwarf_forms/gcc5", ".debug_"},
    {.path = "build/fixtures/dwarf_forms/gcc2", ".debug_"},
    {.path = "build/fixtures/dwarf_forms/clang5", ".debug_"},
    {.path = "build/fixtures/dwarf_forms/gcc64", ".debug_"},
    {.path = "build/fixtures/dwarf_forms/lto1", ".debug_"},
    {.path = "build/fixtures/aliases/lld", ".debug_"},
    {.path = "build/fixtures/fortran_names/prog", ".debug_"},
    {.path = "build/fixtures/machines/ppc", ".debug_"},
    {.path = "build/fixtures/rust_v0/lib.so", ".debug_"},
    {.path = "build/fixtures/split_dwarf/gcc4", ".debug_"},
    {.path = "build/fixtures/compressed/zstd", ".debug_"},
    {.path = "build/fixtures/dwz_alt/std", ".debug_"},
};

enum { PACKAGE = 0xff };

/* The package is found as NAME.dwp, so the fuzzer's folder has a link of that name to the input. */
static void exercise_package(struct model *package, const uint8_t *data, size_t size)
{
    uint8_t *copy = memcpy(malloc(package->size), package->bytes, package->size);
    memcpy(copy + package->part.start, data,
           (size_t)MINIMUM(size, package->part.end - package->part.start));
    unlink("build/fuzz/packed.dwp");
    static struct model binary = {.path = "build/fixtures/split_dwarf/pack5", ".debug_"};
    model_load(&binary, COUNT_OF(models));
    symres_module *module;
    if (symlink(as_file(copy, package->size), "build/fuzz/packed.dwp") != 0 ||
        symres_open_memory(binary.bytes, binary.size, "build/fuzz/packed", NULL, &module))
        abort();
    exercise_module(module, true);
    symres_close(module);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct model package = {.path = "build/fixtures/split_dwarf/pack5.dwp", ".debug_"};
    model_load(&package, PACKAGE);
    if (size > 0 && data[0] == PACKAGE)
        exercise_package(&package, data + 1, size - 1);
    else
        exercise_overlay(models, COUNT_OF(models), data, size);
    return 0;
}
