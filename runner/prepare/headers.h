/* The headers of one build. Each is read from disk once and then served from memory, so the bytes
 * that are hashed for the cache are the bytes that were compiled, whenever the file is edited. */
#pragma once

#include <time.h>

#include "base/map.h"
#include "model/build.h"

enum { HEADER_LIMIT_BYTES = 64 << 20 };

struct header {
    const char *path;    /* absolute */
    struct blob content; /* `data` is NULL when no file could be read there */
    const char *refusal; /* why not, when something other than a folder is there */
};

struct headers {
    struct arena *arena;
    const char *folder;     /* where relative paths start */
    struct strings toolkit; /* the compiler's own include folders */
    LIST(struct header *) list;
    struct map by_path;
};

/* Text to compile in place of what is on disk. */
struct overlay {
    /* Has the last word on each file that the compiler opens: `content` is what it would get
     * otherwise, and a NULL `data` is "no such file". `path` is absolute. */
    struct blob (*open)(void *context, const char *path, struct blob content);
    void *context;
};

/* Paths under this folder exist only in overlays. */
#define OVERLAY_FOLDER "/<jitscope>"

struct headers *headers_create(struct arena *arena, const char *folder, struct strings toolkit);
/* The absolute form of a path that the compiler uses. */
const char *headers_resolve(const struct headers *headers, const char *path);
/* Reads the file at first sight, and records the attempt either way. */
const struct header *headers_get(struct headers *headers, const char *path);
/* Whether headers_get finds a file called `name` in `folder`. */
bool headers_has(struct headers *headers, const char *folder, const char *name);
/* The path from the toolkit's include folder on, or NULL for a header of the user's. */
const char *headers_toolkit_name(const struct headers *headers, const char *path);
/* Whether each file was read whole, and has not changed since `start`, a CLOCK_REALTIME. For a
 * compiler that read the files by itself, it means that it got what is recorded here. */
bool headers_are_settled(const struct headers *headers, struct timespec start);
/* Sets `dependencies`. */
void headers_list_dependencies(const struct headers *headers, struct build *build);

/* Source text as NVRTC wants it: UTF-8 or Latin-1, without a byte-order mark. */
struct blob headers_decode(struct arena *arena, struct blob bytes);
