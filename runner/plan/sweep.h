/* Crossing cases, variants and sweeps, and keeping what `where` allows. */
#pragma once

#include "plan/scope.h"

enum { LIMIT_TRIALS = 10000, LIMIT_COMBINATIONS = 1000000 };

/* A trial whose settings have not been read yet. */
struct combination {
    size_t case_index;
    const char *name;
    struct pairs case_params, axes;
    struct layers layers;
};

struct combinations {
    LIST_FIELDS(struct combination);
};

/* In plan order, and never empty. */
bool sweep_expand(struct planning *planning, struct combinations *out);
/* How a swept value reads in a trial's name: "16x16", "-G", "none". */
const char *sweep_label(struct arena *arena, enum setting setting, const struct node *value);
