#include "yaml/node.h"

#include <strings.h>

#include "base/map.h"
#include "base/text.h"

enum { LONG_MAPPING = 16 };

struct node *node_scalar(struct arena *arena, const char *text, struct place place) {
    struct node *node = NEW(arena, struct node);
    *node = (struct node){
        .kind = NODE_SCALAR, .place = place, .text = text, .memo = NEW(arena, struct node_memo)};
    return node;
}

void node_index(struct arena *arena, struct node *map) {
    if (map->entries.count < LONG_MAPPING)
        return;
    map->index = NEW(arena, struct map);
    map->index->arena = arena;
    FOR_EACH (entry, map->entries)
        map_put(map->index, entry->key->text, entry->value);
}

const struct node *node_get(const struct node *map, const char *key) {
    if (map && map->index)
        return map_get(map->index, key);
    if (map)
        FOR_EACH (entry, map->entries)
            if (text_equal(entry->key->text, key))
                return entry->value;
    return NULL;
}

bool node_present(const struct node *node) {
    return node && node->kind != NODE_NULL;
}

struct nodes node_items(struct arena *arena, const struct node *node) {
    struct nodes items = {0};
    if (node && node->kind == NODE_LIST)
        return (struct nodes){.items = node->items.items, .count = node->items.count};
    if (node_present(node))
        LIST_ADD(arena, items, node);
    return items;
}

static void write_node(struct text *out, const struct node *node) {
    if (node->kind == NODE_NULL || node->kind == NODE_SCALAR) {
        text_add(out, node->text);
        return;
    }
    text_add(out, node->kind == NODE_LIST ? "[" : "{");
    for (size_t i = 0; i < node->items.count; i++) {
        text_add(out, i ? ", " : "");
        write_node(out, node->items.items[i]);
    }
    for (size_t i = 0; i < node->entries.count; i++) {
        text_printf(out, "%s%s: ", i ? ", " : "", node->entries.items[i].key->text);
        write_node(out, node->entries.items[i].value);
    }
    text_add(out, node->kind == NODE_LIST ? "]" : "}");
}

const char *node_text(struct arena *arena, const struct node *node) {
    struct text out = {.arena = arena};
    write_node(&out, node);
    return text_string(&out);
}

int node_choice(const struct node *node, const char *const *names) {
    for (int i = 0; node && node->kind == NODE_SCALAR && names[i]; i++)
        if (strcasecmp(node->text, names[i]) == 0)
            return i;
    return -1;
}

bool node_is_true(const struct node *node) {
    return node_choice(node, (const char *const[]){"true", "yes", "on", NULL}) >= 0;
}
