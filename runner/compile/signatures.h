/* Parameters' names and types take a compile of their own. A sweep over defines should not pay it
 * for every build. */
#pragma once

#include "compile/compilers.h"
#include "model/build.h"

/* A key that is equal only for requests whose named kernels certainly have the same parameters, so
 * that one BUILD_SIGNATURE serves them all. When in doubt, keys differ. It says nothing of
 * variables. */
const char *signatures_key(struct arena *arena, const struct compiler *compiler,
                           const struct build_request *request);
/* When no define or option can change the kernels' parameters: a source of just those kernels, with
 * empty bodies. Otherwise `data` is NULL. */
struct blob signatures_stubs(struct arena *arena, const struct build_request *request);
