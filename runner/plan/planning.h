/* What all the trials of an experiment share while they are read. Each file is read once. */
#pragma once

#include "experiment/experiment.h"
#include "model/trial.h"

/* What planning looked at besides the experiment, whether or not it succeeded. */
struct plan_reads {
    bool device; /* sm_count or l2_bytes */
    struct strings paths;
};

struct planning {
    struct arena *arena; /* outlives every trial */
    const struct experiment *experiment;
    const struct device *device;
    struct plan_reads reads;
    struct map inputs, data_files, lists, read_params;
    struct pairs sources; /* path to hash */
};

/* A source or a module. */
struct input_file {
    struct blob bytes;
    const char *name, *folder, *hash;
};

struct planning *planning_create(struct arena *arena, const struct experiment *experiment,
                                 const struct device *device);
/* These return NULL and fill `err`, without a place, when the file cannot be read. */
const struct input_file *planning_input(struct planning *planning, const char *path, size_t limit,
                                        struct error *err);
struct data_file *planning_data_file(struct planning *planning, const char *path,
                                     struct error *err);
