/* An entry is one file, builds/<first digit of its key>/<key>: a checksum, and the packed build.
 * Its modification time is when it was last used. */
#include "compile/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/trim.h"
#include "compile/nvcc_inputs.h"
#include "prepare/headers.h"

/* Keys spread evenly, so each folder is held to its share of the limit, and a run looks only at the
 * folders that it wrote to. */
enum { SHARDS = 16, CHECKSUM_BYTES = 32 };
static const size_t limit_bytes = (size_t)1 << 30;
static const char digits[] = "0123456789abcdef";

struct cache {
    struct arena *arena;
    const char *folder; /* NULL when the user has no home */
    struct map hashes;  /* by path; "" where there is no file */
    bool grew[SHARDS];
};

struct cache *cache_open(struct arena *arena) {
    struct cache *cache = NEW(arena, struct cache);
    const char *folder = path_cache_folder(arena);
    *cache = (struct cache){arena, folder ? path_join(arena, folder, "builds") : NULL,
                            .hashes = {.arena = arena}};
    return cache;
}

static void add_identity(struct text *text, const char *path) {
    struct stat info = {0};
    stat(path, &info);
    text_printf(text, " %lld %lld.%ld", (long long)info.st_size, (long long)info.st_mtim.tv_sec,
                info.st_mtim.tv_nsec);
}

const char *cache_key(struct arena *arena, const struct compiler *compiler,
                      const struct build_request *request) {
    struct arena *scratch = arena_create();
    struct text text = {.arena = scratch};
    text_add(&text, JITSCOPE_VERSION);
    /* Two executables of one version may still prepare, inspect or pack a build differently. */
    add_identity(&text, "/proc/self/exe");
    add_identity(&text, compiler->path);
    if (compiler->kind == COMPILER_NVCC)
        nvcc_inputs_identify(&text, compiler, request->options);
    layout_pack(&text, &compiler_layout, compiler);
    layout_pack(&text, &build_request_layout, request);
    const char *key = hash_hex(arena, text_blob(&text));
    arena_destroy(scratch);
    return key;
}

static const char *entry_path(struct arena *arena, const struct cache *cache, const char *key) {
    return arena_printf(arena, "%s/%c/%s", cache->folder, key[0], key);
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

/* It covers the key, so that an entry under another's name is damaged too. */
static const char *checksum(struct arena *arena, const char *key, struct blob packed) {
    const char *both = arena_printf(arena, "%s%s", key, hash_hex(arena, packed));
    return hash_hex(arena, (struct blob){both, strlen(both)});
}

bool cache_load(struct arena *arena, struct cache *cache, const char *key, struct build *build) {
    if (!cache->folder)
        return false;
    struct arena *scratch = arena_create();
    const char *path = entry_path(scratch, cache, key);
    struct blob bytes = {0};
    struct error ignored;
    struct build found = {0};
    bool hit = file_read(scratch, path, limit_bytes / SHARDS, &bytes, &ignored) &&
               bytes.size > CHECKSUM_BYTES;
    if (hit) {
        struct blob packed = {bytes.data + CHECKSUM_BYTES, bytes.size - CHECKSUM_BYTES};
        hit = memcmp(bytes.data, checksum(scratch, key, packed), CHECKSUM_BYTES) == 0 &&
              layout_unpack(arena, packed, &build_layout, &found);
    }
    FOR_EACH (dependency, found.dependencies)
        hit = hit && is_unchanged(cache, dependency);
    if (hit) {
        utimensat(AT_FDCWD, path, NULL, 0);
        *build = found;
        build->figures.cached = true;
    }
    arena_destroy(scratch);
    return hit;
}

bool cache_store(struct cache *cache, const char *key, const struct build *build,
                 struct error *err) {
    if (build->failure || !build->cacheable)
        return true;
    if (!cache->folder)
        return error_machine(err, "there is no folder for the cache; set XDG_CACHE_HOME or HOME");
    struct arena *scratch = arena_create();
    struct text entry = {.arena = scratch};
    text_repeat(&entry, " ", CHECKSUM_BYTES);
    layout_pack(&entry, &build_layout, build);
    struct blob packed = {entry.data + CHECKSUM_BYTES, entry.size - CHECKSUM_BYTES};
    memcpy(entry.data, checksum(scratch, key, packed), CHECKSUM_BYTES);
    const char *path = entry_path(scratch, cache, key), *folder = path_folder(scratch, path);
    bool ok = (file_is_folder(folder) || file_make_folder(folder, err)) &&
              file_write(path, text_blob(&entry), err);
    cache->grew[(size_t)(strchrnul(digits, key[0]) - digits) % SHARDS] = true;
    arena_destroy(scratch);
    return ok;
}

void cache_trim(struct cache *cache) {
    struct arena *scratch = arena_create();
    for (size_t i = 0; i < SHARDS; i++) {
        if (cache->grew[i])
            trim_folder(arena_printf(scratch, "%s/%c", cache->folder, digits[i]),
                        limit_bytes / SHARDS);
        cache->grew[i] = false;
    }
    arena_destroy(scratch);
}
