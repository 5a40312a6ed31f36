/* Finished builds on disk, shared safely between runs. Nothing here loads a compiler. */
#pragma once

#include "base/error.h"
#include "model/build.h"

struct cache;

/* The cache under the XDG cache folder. It remembers the headers that it has checked, so open it
 * anew for each run. It lives in `arena`. */
struct cache *cache_open(struct arena *arena);
/* False on a miss: no entry, a damaged one, or one whose headers have changed. */
bool cache_load(struct arena *arena, struct cache *cache, const char *key, struct build *build);
/* Stores a build that succeeded and is cacheable, and passes over any other. */
bool cache_store(struct cache *cache, const char *key, const struct build *build,
                 struct error *err);
/* Removes the least recently used entries when the cache is over its limit. */
void cache_trim(struct cache *cache);
