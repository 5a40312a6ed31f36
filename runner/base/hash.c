#include "base/hash.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

uint64_t hash_string(const char *string) {
    return XXH3_64bits(string, strlen(string));
}

const char *hash_hex(struct arena *arena, struct blob bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

uint64_t random_next(uint64_t *state) {
    ++*state;
    return XXH3_64bits(state, sizeof *state);
}

void random_shuffle(uint64_t *state, size_t *items, size_t count) {
    for (; count > 1; count--) {
        size_t pick = random_next(state) % count, last = items[count - 1];
        items[count - 1] = items[pick];
        items[pick] = last;
    }
}
