/* Packing one kernel's arguments. */
#pragma once

#include "base/map.h"
#include "model/trial.h"

/* What one trial's steps have asked of one of its buffers. */
struct buffer_use {
    bool used, is_bool;
    enum scalar_type type;
    enum scalar_type object_type; /* as an object over it states */
    int64_t pointee_bytes;        /* 0 when it is unknown */
    struct record record;         /* of a pointer to its start */
    struct leaves fields;         /* of each item, as the first pointer to say so has them */
    bool is_read, is_written;     /* perhaps, through a pointer or by a transfer */
};

struct packing {
    struct arena *arena;
    struct arena *scratch; /* for one step */
    const struct trial *trial;
    struct buffer_use *uses;          /* for each of the trial's buffers */
    struct map *taken;                /* the names in `args` that some kernel has taken */
    struct map *bound_params;         /* and the params */
    struct launch *launch;            /* whose objects are added to */
    LIST(struct place) object_places; /* for each of those */
    struct error *err;
};

/* Notes that `pointer` leads to the trial's buffer at `index`. `label` names it in messages. */
bool arguments_use_buffer(struct packing *packing, const char *label, size_t index,
                          const struct leaf *pointer);

/* Fills `step->arguments`. Its pointers are left with the trial's buffer indexes and with offsets
 * in elements, since the buffers' types are known only after the last step. */
bool arguments_pack(struct packing *packing, const struct step_spec *spec,
                    const struct kernel *kernel, struct step *step);
