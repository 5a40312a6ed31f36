/* From an experiment to its trials. */
#pragma once

#include "experiment/experiment.h"
#include "model/trial.h"

/* What planning looked at besides the experiment, whether or not it succeeded. */
struct plan_reads {
    bool device; /* sm_count or l2_bytes */
    struct strings paths;
};

/* The plan lives in `arena` and points into the experiment. `device` gives sm_count and l2_bytes.
 * On bad input, returns NULL and fills `err`. */
struct plan *plan_expand(struct arena *arena, const struct experiment *experiment,
                         const struct device *device, struct plan_reads *reads, struct error *err);

/* Gives every data file its `hash`, and adds it to the plan's sources. It reads them whole, so it
 * is for the one plan that is run. */
bool plan_hash_data(struct arena *arena, struct plan *plan, struct error *err);

struct selection {
    struct strings only;    /* patterns for trials' names; none means all */
    struct strings exactly; /* names that need nothing else to come along; none means all */
    struct strings cases;   /* NAME=VALUE, which a trial's params must all match */
    int64_t shard, shards;  /* 0 when not sharded */
};

/* The chosen trials' indexes in plan order, with the baselines and references that they need. A
 * shard may be empty; otherwise, choosing nothing is an error. */
bool plan_select(struct arena *arena, const struct plan *plan, const struct selection *selection,
                 struct indexes *chosen, struct error *err);
