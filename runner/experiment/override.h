/* --set KEY=VALUE: an edit of the experiment that is not saved. */
#pragma once

#include "yaml/node.h"

/* A copy of the mapping `root` with the edit made. KEY is a dotted path (measure.timeout), or the
 * bare name of a param or define; VALUE is YAML. A key that the file sweeps is set in the sweep. */
const struct node *override_apply(struct arena *arena, const struct node *root,
                                  const char *assignment, struct error *err);
