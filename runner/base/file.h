/* Files and paths. Messages name the path and the system's reason. */
#pragma once

#include "base/error.h"

/* Reads a regular file of at most `limit` bytes; a NUL follows the data. Anything else, such as
 * a FIFO, is refused without blocking. */
bool file_read(struct arena *arena, const char *path, size_t limit, struct blob *out,
               struct error *err);
/* For a regular file that is too large to hold. */
bool file_size(const char *path, int64_t *size, struct error *err);
bool file_read_part(const char *path, int64_t offset, void *out, size_t size, struct error *err);
/* Writes under a temporary name and renames, so that a failure leaves the old file whole. A link
 * is followed, a device or pipe is written in place, and /dev/fd/N goes to that descriptor. */
bool file_write(const char *path, struct blob bytes, struct error *err);
/* Whether file_write can be expected to succeed: for asking before long work. */
bool file_can_write(const char *path, struct error *err);
/* Writes all of `bytes` to a descriptor. On failure errno holds the reason. */
bool file_write_all(int fd, struct blob bytes);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
/* Whether both are names of one regular file. */
bool file_same(const char *a, const char *b);
/* Whether file_write would do away with something that the file holds. */
bool file_would_be_lost(const char *path);
/* Makes the folder and its missing parents. */
bool file_make_folder(const char *path, struct error *err);
/* A new private folder under TMPDIR. The caller removes it with file_remove_tree. */
const char *file_temp_folder(struct arena *arena, struct error *err);
void file_remove_tree(const char *path);
/* The paths that match a shell pattern, sorted. */
struct strings file_glob(struct arena *arena, const char *pattern);
/* As file_glob, under `folder`, in whose name a bracket is only a bracket. */
struct strings file_glob_in(struct arena *arena, const char *folder, const char *pattern);

/* `name` itself when it is absolute or `folder` is ".". */
const char *path_join(struct arena *arena, const char *folder, const char *name);
const char *path_folder(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* Whether it ends in a dot and one of `endings`, such as "csv tsv", in either case. */
bool path_has_ending(const char *path, const char *endings);
/* The descriptor of ours that a path such as /dev/stderr or /dev/fd/3 leads to, or -1. */
int path_descriptor(const char *path);
/* With links resolved, when the path exists. */
const char *path_absolute(struct arena *arena, const char *path);
/* jitscope's folders under XDG_CACHE_HOME and XDG_STATE_HOME, which may not exist yet. NULL when
 * there is no home either. */
const char *path_cache_folder(struct arena *arena);
const char *path_state_folder(struct arena *arena);
