/* The options that every command which runs the engine shares. */
#pragma once

#include "cli/command.h"
#include "engine/engine.h"

/* --set */
extern const struct option experiment_options[];
/* --device, --no-gpu, --require-gpu, --jobs, --fresh */
extern const struct option machine_options[];

/* The experiment that the first operand names, with --set applied. */
struct experiment *experiment_from_arguments(struct arena *arena, const struct arguments *arguments,
                                             struct error *err);
/* From machine_options, with notes and progress going to the console. */
bool engine_options_from_arguments(const struct arguments *arguments,
                                   struct engine_options *options, struct error *err);
