/* Writing a value into a parameter's bytes, and noting what that asks of a buffer. */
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
bool packing_use_buffer(struct packing *packing, const char *label, size_t index,
                        const struct leaf *pointer);

/* One parameter, while its bytes are filled. */
struct slot {
    struct packing *packing;
    const struct step_spec *step;
    const struct kernel *kernel;
    const struct parameter *parameter;
    const char *label;   /* `"n" (int) of saxpy` */
    const char *subject; /* that, after "parameter" */
    char *bytes;
    struct argument *argument;
};

/* Appends the value, or all that its lists hold. */
void packing_flatten(struct arena *arena, const struct value *value, struct values *flat);
/* Where only its size is known, a parameter is laid out from the stated types as C would. */
bool packing_guess_leaves(struct slot *slot, const struct value *whole, struct values flat,
                          struct parameter *guessed);
bool packing_fill_leaf(struct slot *slot, const struct leaf *leaf, const struct value *value);
/* Fails, showing how to write an object of this kind. */
bool packing_want_object(struct slot *slot, const struct place *place, enum object_kind kind);
