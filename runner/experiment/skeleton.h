/* A first experiment for a source, guessed from its kernels' signatures. */
#pragma once

#include "model/build.h"

/* Commented YAML for the first kernel of `signature`, which must have one. The request's `name` and
 * `include` are the paths to write. */
const char *skeleton_yaml(struct arena *arena, const struct build_request *request,
                          const struct signature *signature);
