/* The one cache on disk: bytes by key, shared safely between runs. A damaged entry is a miss. */
#pragma once

#include "base/error.h"

enum cache_shelf { CACHE_BUILDS, CACHE_SASS };

/* Keys are hashes in hexadecimal. A NUL follows the bytes. */
bool cache_get(struct arena *arena, enum cache_shelf shelf, const char *key, struct blob *bytes);
bool cache_put(enum cache_shelf shelf, const char *key, struct blob bytes, struct error *err);
/* Removes the least recently used of the entries that share a folder with this key, until they fit
 * their share of the shelf's limit. Only the key's first digit counts. */
void cache_evict(enum cache_shelf shelf, const char *key);
