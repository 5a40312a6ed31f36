/* Holding a cache's folder to a size. */
#pragma once

#include <stddef.h>

/* Keeps the most recently modified files that fit in `limit_bytes`, and removes the rest. Other
 * runs may be writing there meanwhile. */
void trim_folder(const char *path, size_t limit_bytes);
