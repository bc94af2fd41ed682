/* Whole files: headers, symbols, relocations, stubs, links and compression. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_bytes(data, size, true);
    return 0;
}
