/* The unwind data of stripped files, where nothing else bounds the functions. */
#include "base/error.h"
#include "exercise.h"

static struct model models[] = {
    {.path = "build/fixtures/stripped_nearest/all.so", ".eh_frame"},
    {.path = "build/fixtures/plt_linkers/mold-lazy.stripped", ".eh_frame"},
    {.path = "build/fixtures/machines/i386-lld.stripped", ".eh_frame"},
    {.path = "build/fixtures/windows/gcc-exports.dll", ".pdata"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_overlay(models, COUNT_OF(models), data, size);
    return 0;
}
