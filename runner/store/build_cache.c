#include "store/build_cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "prepare/headers.h"
#include "store/cache.h"

struct cache {
    struct arena *arena;
    struct map hashes;    /* by path; "" where there is no file */
    struct strings grown; /* the first digits of the keys that were stored */
};

struct cache *cache_open(struct arena *arena) {
    struct cache *cache = NEW(arena, struct cache);
    *cache = (struct cache){.arena = arena, .hashes = {.arena = arena}};
    return cache;
}

static bool is_unchanged(struct cache *cache, const struct dependency *dependency) {
    const char *hash = map_get(&cache->hashes, dependency->path);
    if (!hash) {
        struct arena *scratch = arena_create();
        struct blob content;
        struct error ignored;
        hash = file_read(scratch, dependency->path, HEADER_LIMIT_BYTES, &content, &ignored)
                   ? hash_hex(cache->arena, content)
                   : "";
        arena_destroy(scratch);
        map_put(&cache->hashes, arena_strdup(cache->arena, dependency->path), hash);
    }
    return text_equal(hash, dependency->hash ? dependency->hash : "");
}

bool cache_load(struct arena *arena, struct cache *cache, const char *key, struct build *build) {
    struct arena *scratch = arena_create();
    struct blob packed;
    struct build found = {0};
    bool hit = cache_get(scratch, CACHE_BUILDS, key, &packed) &&
               layout_unpack(arena, packed, &build_layout, &found);
    arena_destroy(scratch);
    FOR_EACH (dependency, found.dependencies)
        hit = hit && is_unchanged(cache, dependency);
    found.figures.cached = true;
    if (hit)
        *build = found;
    return hit;
}

bool cache_store(struct cache *cache, const char *key, const struct build *build,
                 struct error *err) {
    if (build->failure || !build->cacheable)
        return true;
    struct text packed = {.arena = arena_create()};
    layout_pack(&packed, &build_layout, build);
    bool ok = cache_put(CACHE_BUILDS, key, text_blob(&packed), err);
    arena_destroy(packed.arena);
    const char *digit = arena_copy(cache->arena, key, 1);
    if (!strings_contain(cache->grown, digit))
        LIST_ADD(cache->arena, cache->grown, digit);
    return ok;
}

void cache_trim(struct cache *cache) {
    FOR_EACH (digit, cache->grown)
        cache_evict(CACHE_BUILDS, *digit);
    cache->grown.count = 0;
}
