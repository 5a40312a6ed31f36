/* An entry is one file: a checksum, and the bytes. Its modification time is when it was last used.
 */
#include "store/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

enum { ABANDONED_AFTER_S = 3600, CHECKSUM_BYTES = 32, FOLDER_LIMIT_BYTES = 64 << 20 };

/* Keys spread evenly, so a large shelf is a folder for each first digit, and a run looks only at
 * the folders that it wrote to. NULL when the user has no home. */
static const char *folder_of(struct arena *arena, enum cache_shelf shelf, const char *key) {
    const char *root = path_cache_folder(arena);
    return !root                 ? NULL
           : shelf == CACHE_SASS ? path_join(arena, root, "sass")
                                 : arena_printf(arena, "%s/builds/%c", root, key[0]);
}

/* It covers the key, so that an entry under another's name is damaged too. */
static const char *checksum(struct arena *arena, const char *key, struct blob bytes) {
    const char *both = arena_printf(arena, "%s%s", key, hash_hex(arena, bytes));
    return hash_hex(arena, (struct blob){both, strlen(both)});
}

bool cache_get(struct arena *arena, enum cache_shelf shelf, const char *key, struct blob *bytes) {
    const char *folder = folder_of(arena, shelf, key);
    const char *path = folder ? path_join(arena, folder, key) : NULL;
    struct blob entry;
    struct error absent;
    if (!path || !file_read(arena, path, FOLDER_LIMIT_BYTES, &entry, &absent) ||
        entry.size < CHECKSUM_BYTES)
        return false;
    *bytes = (struct blob){entry.data + CHECKSUM_BYTES, entry.size - CHECKSUM_BYTES};
    utimensat(AT_FDCWD, path, NULL, 0);
    return memcmp(entry.data, checksum(arena, key, *bytes), CHECKSUM_BYTES) == 0;
}

bool cache_put(enum cache_shelf shelf, const char *key, struct blob bytes, struct error *err) {
    struct text entry = {.arena = arena_create()};
    const char *folder = folder_of(entry.arena, shelf, key);
    text_add(&entry, checksum(entry.arena, key, bytes));
    text_append(&entry, bytes.data, bytes.size);
    bool ok =
        (folder ||
         error_machine(err, "there is no folder for the cache; set XDG_CACHE_HOME or HOME")) &&
        (file_is_folder(folder) || file_make_folder(folder, err)) &&
        (entry.size > FOLDER_LIMIT_BYTES ||
         file_write(path_join(entry.arena, folder, key), text_blob(&entry), err));
    arena_destroy(entry.arena);
    return ok;
}

struct stored {
    const char *name;
    size_t bytes;
    double used_s;
};

static int newest_first(const void *a, const void *b) {
    const struct stored *left = a, *right = b;
    return (left->used_s < right->used_s) - (left->used_s > right->used_s);
}

static void trim(struct arena *arena, DIR *folder) {
    LIST(struct stored) entries = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat info;
        if (fstatat(dirfd(folder), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(info.st_mode))
            continue;
        /* A hidden file is another run's write in progress, or what a killed run left. */
        if (entry->d_name[0] != '.')
            LIST_ADD(arena, entries,
                     {.name = arena_strdup(arena, entry->d_name),
                      .bytes = (size_t)info.st_size,
                      .used_s = (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9});
        else if (time(NULL) - info.st_mtim.tv_sec > ABANDONED_AFTER_S)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, newest_first);
    size_t total = 0;
    FOR_EACH (entry, entries)
        if ((total += entry->bytes) > FOLDER_LIMIT_BYTES)
            unlinkat(dirfd(folder), entry->name, 0);
}

void cache_evict(enum cache_shelf shelf, const char *key) {
    struct arena *arena = arena_create();
    const char *path = folder_of(arena, shelf, key);
    DIR *folder = path ? opendir(path) : NULL;
    if (folder) {
        trim(arena, folder);
        closedir(folder);
    }
    arena_destroy(arena);
}
