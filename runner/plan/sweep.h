/* What an experiment varies: the axes that make cases, and each variant's axes. */
#pragma once

#include "base/map.h"
#include "experiment/layers.h"

struct choice {
    const struct layer *layer;
    const char *label;
};

struct axis {
    enum setting setting;
    const struct node *key;
    const char *entry;           /* the define's or param's name, or NULL */
    LIST(struct choice) choices; /* by rank */
    struct map by_label;
    uint64_t stride; /* set by the space: points from one choice to the next */
};

struct axes {
    LIST_FIELDS(struct axis);
};

/* A variant's layer lies above the first `below` axes, which are the top level's. */
struct variant {
    const char *name; /* NULL for the only one of an experiment that has none */
    const struct layer *layer;
    struct axes axes;
    size_t below;
    uint64_t first, end; /* set by the space: its points in the first case */
};

struct sweep {
    const struct layer *top;
    struct axes cases;
    LIST(struct variant) variants;
};

bool sweep_read(struct arena *arena, const struct node *root, struct sweep *sweep,
                struct error *err);
/* How a swept value reads in a trial's name: "16x16", "-G", "none". */
const char *sweep_label(struct arena *arena, enum setting setting, const struct node *value);
