/* Noticing that files have been saved. It looks at paths, not at open files, so an editor may
 * replace a file, and a file may not exist yet; and it needs no help from the file system, so NFS
 * works too. */
#pragma once

#include "base/arena.h"

struct watch;

/* The watch lives in `arena`. */
struct watch *watch_create(struct arena *arena);
/* Call before the files are read: any save from now on ends the next wait. */
void watch_begin(struct watch *watch);
void watch_add(struct watch *watch, const char *path);
/* Returns when a file has changed and then been left alone for a moment; false if interrupted. */
bool watch_wait(struct watch *watch);
