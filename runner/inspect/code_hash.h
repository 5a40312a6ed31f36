#pragma once

#include "inspect/cubin.h"

/* Equal only when these kernels, which the cubin must have, do the same in the same way. It follows
 * what they refer to, so the kernels' names, line tables and the rest of the module stay out. */
const char *code_hash(struct arena *arena, const struct cubin *cubin, struct strings kernels);
