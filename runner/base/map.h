/* A hash table from strings to pointers. Start with `struct map map = {.arena = arena}`. */
#pragma once

#include "base/arena.h"

struct map {
    struct arena *arena;
    struct map_slot *slots;
    size_t count, capacity;
};

/* NULL when the key is absent. */
void *map_get(const struct map *map, const char *key);
/* As map_get, but an absent key is added, with a zeroed value of `size` bytes. */
void *map_ensure(struct map *map, const char *key, size_t size);
/* Adds or replaces. The key is not copied, so it must live as long as the map. */
void map_put(struct map *map, const char *key, const void *value);
