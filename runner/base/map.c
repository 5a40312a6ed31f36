#include "base/map.h"

#include <string.h>

#include "base/hash.h"

struct map_slot {
    const char *key;
    const void *value;
};

static struct map_slot *find_slot(const struct map *map, const char *key) {
    size_t at = hash_string(key) % map->capacity;
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) % map->capacity;
    return &map->slots[at];
}

void *map_get(const struct map *map, const char *key) {
    return map->capacity ? (void *)find_slot(map, key)->value : NULL;
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = NEW_ARRAY(map->arena, struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key) = old.slots[i];
}

void map_put(struct map *map, const char *key, const void *value) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = find_slot(map, key);
    map->count += !slot->key;
    *slot = (struct map_slot){.key = key, .value = value};
}

void *map_ensure(struct map *map, const char *key, size_t size) {
    void *value = map_get(map, key);
    if (!value)
        map_put(map, key, value = arena_alloc(map->arena, 1, size));
    return value;
}
