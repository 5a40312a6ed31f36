/* Reading `buffers`, `symbols` and `check.expect` for one trial. */
#pragma once

#include "plan/scope.h"
#include "model/trial.h"

/* A buffer that this trial cannot work out gets a `problem`, and is no error until it is used. */
bool buffers_read(struct scope *scope, struct trial *trial);
/* The index of the trial's buffer that `node` names. */
bool buffers_find(struct scope *scope, const struct trial *trial, const struct node *node,
                  size_t *index);
