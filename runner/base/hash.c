#include "base/hash.h"

#include <inttypes.h>
#include <string.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/file.h"
#include "base/process.h"

uint64_t hash_string(const char *string) {
    return XXH3_64bits(string, strlen(string));
}

static const char *hex_of(struct arena *arena, XXH128_hash_t hash) {
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

const char *hash_hex(struct arena *arena, struct blob bytes) {
    return hex_of(arena, XXH3_128bits(bytes.data, bytes.size));
}

const char *hash_file(struct arena *arena, const char *path, struct error *err) {
    enum { PIECE_BYTES = 1 << 20 };
    struct arena *scratch = arena_create();
    char *piece = arena_alloc(scratch, PIECE_BYTES, 1);
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    int64_t size;
    bool ok = file_size(path, &size, err);
    for (int64_t at = 0; ok && at < size; at += PIECE_BYTES) {
        size_t wanted = size - at < PIECE_BYTES ? (size_t)(size - at) : PIECE_BYTES;
        ok = process_interrupted() ? error_interrupted(err)
                                   : file_read_part(path, at, piece, wanted, err);
        XXH3_128bits_update(&state, piece, wanted);
    }
    arena_destroy(scratch);
    return ok ? hex_of(arena, XXH3_128bits_digest(&state)) : NULL;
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
