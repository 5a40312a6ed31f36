/* Reading {tensor_map: ...}, {texture: ...} and {surface: ...}. */
#pragma once

#include "plan/scope.h"

/* The node that names its buffer, or NULL when `node` is none of those. */
const struct node *object_reader_source(const struct node *node);
/* All but its buffer. Refuses what is wrong whatever that buffer holds, and then returns NULL. */
const struct object *object_read(struct scope *scope, const struct node *node);
