#include "base/watch.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/process.h"

enum { LOOK_EVERY_MS = 10 };

struct stamp {
    int64_t inode, size, changed_ns;
};

struct watched {
    const char *path;
    struct stamp stamp;
};

struct watch {
    struct arena *arena;
    struct map known;
    LIST(struct watched) files;
    int64_t begun_ns;
};

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct stamp stamp_of(const char *path) {
    struct stat info;
    /* A folder changes whenever a file is saved in it, jitscope's own outputs included. */
    if (stat(path, &info) != 0 || S_ISDIR(info.st_mode))
        return (struct stamp){0};
    return (struct stamp){.inode = (int64_t)info.st_ino,
                          .size = info.st_size,
                          .changed_ns = nanoseconds(info.st_ctim)};
}

struct watch *watch_create(struct arena *arena) {
    struct watch *watch = NEW(arena, struct watch);
    *watch = (struct watch){.arena = arena, .known.arena = arena, .begun_ns = INT64_MAX};
    return watch;
}

/* Takes new stamps, and says whether any differs from the old. */
static bool look(struct watch *watch) {
    bool changed = false;
    FOR_EACH (file, watch->files) {
        struct stamp now = stamp_of(file->path);
        changed |= memcmp(&now, &file->stamp, sizeof now) != 0;
        file->stamp = now;
    }
    return changed;
}

void watch_begin(struct watch *watch) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    watch->begun_ns = nanoseconds(now);
    look(watch);
}

void watch_add(struct watch *watch, const char *path) {
    if (map_get(&watch->known, path))
        return;
    struct watched file = {.path = arena_strdup(watch->arena, path), .stamp = stamp_of(path)};
    if (file.stamp.changed_ns >= watch->begun_ns) /* perhaps after it was read */
        file.stamp = (struct stamp){0};
    map_put(&watch->known, file.path, file.path);
    LIST_ADD(watch->arena, watch->files, file);
}

bool watch_wait(struct watch *watch) {
    for (bool changed = false; !process_interrupted(); clock_sleep_ms(LOOK_EVERY_MS)) {
        bool changing = look(watch);
        if (changed && !changing)
            return true;
        changed |= changing;
    }
    return false;
}
