#include "experiment/layers.h"

#include "base/map.h"

const struct layer *layer_from(struct arena *arena, const struct node *node,
                               enum setting shorthand) {
    struct layer *layer = NEW(arena, struct layer);
    if (node_present(node) && node->kind != NODE_MAP)
        layer->values[shorthand] = node;
    FOR_EACH (entry, node->entries)
        layer->values[key_named(setting_keys, entry->key->text) - setting_keys] = entry->value;
    return layer;
}

const struct layer *layer_of(struct arena *arena, enum setting setting, const struct node *name,
                             const struct node *value) {
    struct layer *layer = NEW(arena, struct layer);
    layer->values[setting] = value;
    if (name) {
        struct node *map = NEW(arena, struct node);
        *map = (struct node){.kind = NODE_MAP, .place = name->place};
        LIST_ADD(arena, map->entries, {.key = name, .value = value});
        layer->values[setting] = map;
    }
    return layer;
}

static bool sets_alternative(const struct layer *layer, enum setting setting) {
    enum group group = setting_keys[setting].group;
    for (enum setting other = 0; group && other < SETTING_COUNT; other++)
        if (other != setting && setting_keys[other].group == group &&
            node_present(layer->values[other]))
            return true;
    return false;
}

bool layer_hides(const struct layer *layer, enum setting setting, const char *name) {
    const struct node *value = layer->values[setting];
    if (!value)
        return sets_alternative(layer, setting);
    switch (setting_keys[setting].merge) {
    case MERGE_ADD: return value->kind == NODE_NULL;
    case MERGE_ENTRIES: return value->kind != NODE_MAP || (name && node_get(value, name));
    default: return true;
    }
}

struct layers layers_with(struct arena *arena, struct layers layers, const struct layer *top) {
    layers.capacity = 0; /* so that it is copied */
    LIST_ADD(arena, layers, top);
    return layers;
}

const struct node *layers_value(struct layers layers, enum setting setting) {
    for (size_t i = layers.count; i-- > 0;) {
        const struct node *value = layers.items[i]->values[setting];
        if (value || sets_alternative(layers.items[i], setting))
            return node_present(value) ? value : NULL;
    }
    return NULL;
}

struct layers layers_up_to(struct layers layers, enum setting setting) {
    while (layers.count && !node_present(layers.items[layers.count - 1]->values[setting]))
        layers.count--;
    return layers;
}

/* The lowest layer that still counts. */
static size_t lowest_layer(struct layers layers, enum setting setting) {
    size_t lowest = layers.count;
    while (lowest > 0 && !layer_hides(layers.items[lowest - 1], setting, NULL))
        lowest--;
    return lowest;
}

struct nodes layers_items(struct arena *arena, struct layers layers, enum setting setting) {
    struct nodes all = {0};
    for (size_t i = lowest_layer(layers, setting); i < layers.count; i++) {
        struct nodes items = node_items(arena, layers.items[i]->values[setting]);
        FOR_EACH (item, items)
            if (node_present(*item))
                LIST_ADD(arena, all, *item);
    }
    return all;
}

static bool is_removal(enum setting setting, const struct node *value) {
    return value->kind == NODE_NULL && (setting != SETTING_DEFINES || *value->text);
}

const struct node *layers_entry(struct layers layers, enum setting setting, const char *name) {
    for (size_t i = layers.count; i-- > 0;) {
        const struct node *map = layers.items[i]->values[setting], *value = node_get(map, name);
        if (value)
            return is_removal(setting, value) ? NULL : value;
        if (map && map->kind != NODE_MAP)
            return NULL;
    }
    return NULL;
}

struct entries layers_entries(struct arena *arena, struct layers layers, enum setting setting) {
    struct arena *scratch = arena_create();
    struct map latest = {.arena = scratch};
    struct strings order = {0};
    for (size_t i = lowest_layer(layers, setting); i < layers.count; i++)
        if (layers.items[i]->values[setting])
            FOR_EACH (entry, layers.items[i]->values[setting]->entries) {
                if (!map_get(&latest, entry->key->text))
                    LIST_ADD(scratch, order, entry->key->text);
                map_put(&latest, entry->key->text, entry);
            }
    struct entries merged = {0};
    FOR_EACH (name, order) {
        const struct entry *entry = map_get(&latest, *name);
        if (!is_removal(setting, entry->value))
            LIST_ADD(arena, merged, *entry);
    }
    arena_destroy(scratch);
    return merged;
}
