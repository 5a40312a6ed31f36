/* Checking a tree against the shapes in settings.h, so that later readers can trust it. */
#pragma once

#include "experiment/settings.h"

bool validate_tree(struct arena *arena, const struct form *form, const struct node *root,
                   struct error *err);
