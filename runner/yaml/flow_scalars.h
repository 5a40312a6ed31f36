/* Inside [ ] and { }, YAML splits `ceil_div(m, 64)` and `k<float, 8>` at their commas. */
#pragma once

#include "yaml/node.h"

/* Joins such pieces of a flow list or mapping again. */
void flow_scalars_rejoin(struct arena *arena, struct node *node);
