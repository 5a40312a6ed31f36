/* Packing one kernel's arguments. */
#pragma once

#include "base/map.h"
#include "model/trial.h"

/* What one trial's steps have asked of one of its buffers. */
struct buffer_use {
    bool used, is_bool;
    enum scalar_type type;
    int64_t pointee_bytes; /* 0 when it is unknown */
    struct record record;  /* of a pointer to its start */
};

struct packing {
    struct arena *arena;
    const struct trial *trial;
    struct buffer_use *uses;  /* for each of the trial's buffers */
    struct map *taken;        /* the names in `args` that some kernel has taken */
    struct map *bound_params; /* and the params */
    struct error *err;
};

/* Fills `step->arguments`. Its pointers are left with the trial's buffer indexes and with offsets
 * in elements, since the buffers' types are known only after the last step. */
bool arguments_pack(struct packing *packing, const struct step_spec *spec,
                    const struct kernel *kernel, struct step *step);
