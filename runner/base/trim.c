#include "base/trim.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"

enum { ABANDONED_AFTER_S = 3600 };

struct stored {
    const char *name;
    size_t bytes;
    double used_s;
};

static int newest_first(const void *a, const void *b) {
    const struct stored *left = a, *right = b;
    return (left->used_s < right->used_s) - (left->used_s > right->used_s);
}

void trim_folder(const char *path, size_t limit_bytes) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct arena *arena = arena_create();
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
        if ((total += entry->bytes) > limit_bytes)
            unlinkat(dirfd(folder), entry->name, 0);
    arena_destroy(arena);
    closedir(folder);
}
