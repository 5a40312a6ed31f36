/* Merging. A trial's settings are a stack of layers (top level, case, sweep, variant, step), read
 * through without being copied, since a sweep makes up to a million stacks. */
#pragma once

#include "experiment/settings.h"

struct layer {
    const struct node *values[SETTING_COUNT];
};

/* Later layers win. */
struct layers {
    LIST_FIELDS(const struct layer *);
};

/* From a mapping of settings. Anything else is a value for the setting `shorthand`. */
const struct layer *layer_from(struct arena *arena, const struct node *node,
                               enum setting shorthand);
/* A layer that sets one setting; or, given a `name`, one entry of it. */
const struct layer *layer_of(struct arena *arena, enum setting setting, const struct node *name,
                             const struct node *value);
/* Whether `layer` leaves nothing of what the layers below say for this setting, or this entry. */
bool layer_hides(const struct layer *layer, enum setting setting, const char *name);
struct layers layers_with(struct arena *arena, struct layers layers, const struct layer *top);

/* These return NULL or nothing for what is unset or was removed with null. */
const struct node *layers_value(struct layers layers, enum setting setting);
/* The layers up to the highest that sets this; none when none does. */
struct layers layers_up_to(struct layers layers, enum setting setting);
/* For MERGE_ADD. */
struct nodes layers_items(struct arena *arena, struct layers layers, enum setting setting);
/* For MERGE_ENTRIES. A define with no value is not a removal: it comes back as a null node. */
const struct node *layers_entry(struct layers layers, enum setting setting, const char *name);
struct entries layers_entries(struct arena *arena, struct layers layers, enum setting setting);
