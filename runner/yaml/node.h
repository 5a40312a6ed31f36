/* A YAML document as a tree. Scalars stay text: the key that holds one decides what it means. */
#pragma once

#include "base/error.h"

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct entry {
    const struct node *key, *value;
};

struct entries {
    LIST_FIELDS(struct entry);
};

struct nodes {
    LIST_FIELDS(const struct node *);
};

struct node {
    enum node_kind kind;
    struct place place;
    const char *text; /* of a scalar, and of a null as written: "", "~" or "null" */
    bool plain;       /* a scalar without quotes */
    struct nodes items;
    struct entries entries;
    struct map *index;      /* of a long mapping */
    struct node_memo *memo; /* a scalar's */
};

/* What has been worked out from a scalar, since a sweep reads the same one many times. */
struct node_memo {
    const struct expr *expr;
};

struct node *node_scalar(struct arena *arena, const char *text, struct place place);
/* Makes node_get quick on a long mapping, once its entries are final. */
void node_index(struct arena *arena, struct node *map);
/* NULL when `map` is NULL, is no mapping or lacks the key. */
const struct node *node_get(const struct node *map, const char *key);
/* Neither absent nor null. */
bool node_present(const struct node *node);
/* A list's items; a scalar or a mapping is a list of itself, and null an empty one. */
struct nodes node_items(struct arena *arena, const struct node *node);
/* On one line, in YAML's flow style but without quotes. */
const char *node_text(struct arena *arena, const struct node *node);
/* The position of the scalar's text among NULL-terminated `names`, ignoring case; or -1. */
int node_choice(const struct node *node, const char *const *names);
/* For a scalar that validate_tree has passed as a boolean. */
bool node_is_true(const struct node *node);
