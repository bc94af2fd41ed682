/* Go's table. It is large, so the input is a series of patches: three bytes of place, and four
 * to put there. Half of the places are at its start, where the header is. */
#include <stdlib.h>

#include "base/cursor.h"
#include "base/error.h"
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct model model = {.path = "build/fixtures/go_inlines/internal.stripped",
                                 ".gopclntab"};
    model_load(&model, 0);
    uint8_t *copy = memcpy(malloc(model.size), model.bytes, model.size);
    for (size_t at = 0; at + 7 <= size; at += 7) {
        uint64_t place = load_unsigned(data + at, 3, false);
        uint64_t span = place % 16 ? model.part.end - model.part.start - 4 : 80;
        memcpy(copy + model.part.start + place / 16 % span, data + at + 3, 4);
    }
    exercise_bytes(copy, model.size, size % 64 == 63);
    free(copy);
    return 0;
}
