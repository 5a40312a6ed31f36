/* Reading `buffers`, `symbols` and `check.expect` for one trial. */
#pragma once

#include "model/trial.h"
#include "plan/scope.h"

/* A buffer that this trial cannot work out keeps its `error`, which counts once it is used. */
bool buffers_read(struct scope *scope, struct trial *trial);
struct strings buffers_names(struct arena *arena, const struct trial *trial);
/* The index of the trial's buffer that `node` names. */
bool buffers_find(struct scope *scope, const struct trial *trial, const struct node *node,
                  size_t *index);
/* The x of `x` or `x + offset`, or NULL when that is no buffer. */
const struct node *buffers_named_by(struct scope *scope, const struct node *node);
