/* A saved launch in the terms of an experiment: buffers, symbols, params and arguments. */
#pragma once

#include "snapshot/record.h"

/* A kernel as a source declares it. Paths start from the capture's folder. */
struct rebuild {
    const char *source;
    struct strings include;
    struct pairs defines;
    const struct kernel *kernel;
    const struct signature *signature; /* for the variables */
};

/* How to write it. */
struct approach {
    const struct rebuild *typed; /* gives names and types; may be NULL */
    bool rebuilds;               /* there are variants that build `typed` */
    bool tries_a_flag;           /* and one of them has a flag */
    bool keeps_addresses;     /* even if no pointer is seen to hide; and keeps all that was saved */
    bool expects_nothing;     /* of the program's outputs, since they differ from run to run */
    enum scalar_type guessed; /* for outputs of no known type */
};

struct draft_memory {
    const struct saved_memory *saved;
    const char *name; /* NULL for what the experiment leaves out */
    enum scalar_type type;
    bool is_typed, is_guessed;
    bool is_in_source; /* for a variable */
};

struct draft_argument {
    const char *value, *comment;
};

struct draft {
    const struct saved_launch *saved;
    struct approach approach;
    bool keeps_addresses;
    const char *obstacle;             /* of a texture or a surface that it takes; or NULL */
    LIST(struct draft_memory) memory; /* for each of the launch's */
    struct pairs params;
    LIST(struct draft_argument) arguments;
};

struct draft draft_make(struct arena *arena, const struct saved_launch *saved,
                        struct approach approach);
bool draft_changes_memory(const struct saved_launch *saved);
