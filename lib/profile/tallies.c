#include <string.h>

#include "base/memo.h"
#include "profile/profile.h"

symres_error *tallies_enter(struct tallies *tallies, struct tally_key key, uint32_t *number)
{
    uint64_t hash = hash_key(hash_key(hash_key((uintptr_t)key.module) ^ (uintptr_t)key.name) ^
                             (uintptr_t)key.other) ^
                    key.number;
    for (; map_find(&tallies->numbers, hash, number); hash = hash_key(hash + 1))
        if (memcmp(&tallies->all.items[*number].key, &key, sizeof key) == 0)
            return NULL;
    *number = (uint32_t)tallies->all.count;
    TRY_ALLOC(VECTOR_RESERVE(&tallies->all, 1) && map_put(&tallies->numbers, hash, *number));
    tallies->all.items[tallies->all.count++] = (struct tally){.key = key};
    return NULL;
}

void tallies_deinit(struct tallies *tallies)
{
    vector_free(&tallies->all);
    map_deinit(&tallies->numbers);
}
