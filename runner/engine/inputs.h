/* The files that a command reads, which none of its outputs may replace. */
#pragma once

#include "compile/compilers.h"
#include "plan/plan.h"

/* All that is known before compiling: the experiment, `read` by its planning, and the compilers.
 * A path that ends in a slash stands for every file under it. */
struct strings inputs_of_plan(struct arena *arena, const struct experiment *experiment,
                              const struct plan *plan, struct strings read,
                              struct compilers compilers);
/* The input that `path` is, by whatever name; or NULL. */
const char *inputs_find(struct strings inputs, const char *path);
/* `output` is an option's name and its path. Fails when that is one of the inputs. */
bool inputs_spared(struct strings inputs, struct pair output, struct error *err);
