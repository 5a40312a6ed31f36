/* NVRTC cannot say which files it read or looked for. This stands between it and the C library, by
 * rewriting its table of imported functions, so that jitscope answers when it opens a file. */
#pragma once

#include "base/arena.h"

struct file_server {
    /* What the file holds; `data` is NULL for "no such file". It must outlive the compile. */
    struct blob (*open)(void *context, const char *path);
    /* The library has asked about a path, and may decide on that alone. True has it told of a
     * regular file there, whatever the disk says. */
    bool (*notice)(void *context, const char *path);
    void *context;
};

/* `library` is a handle from dlopen. Whether this took effect shows only in a compile. */
void intercept_install(void *library);
/* Sends every intercepted call of this process to `server`, or with NULL to the C library. */
void intercept_serve(const struct file_server *server);
