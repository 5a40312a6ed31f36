/* From trials to builds: sharing them, caching them, and what their outcome means for a trial. */
#pragma once

#include "compile/flags.h"
#include "engine/state.h"

/* Translates the trial's flags, and names the place of one that is wrong. */
bool builds_translate(struct arena *arena, const struct trial *trial, int64_t capability,
                      struct flags *flags, struct error *err);
/* How many compiles may run at once. */
size_t builds_parallelism(const struct engine_options *options, const struct measure *limits);

/* The one artifact for this compile; when it is new, it is also added to `pending`. */
struct artifact *builds_request(struct run *run, const struct compiler *compiler,
                                const struct build_request *request, struct jobs *pending);
/* Takes each job from the cache, or compiles it. */
bool builds_make(struct run *run, struct jobs jobs);
/* Builds every item, and the support if a kernel will run. Even when this fails, the items whose
 * builds were finished are settled. */
bool builds_run(struct run *run);
