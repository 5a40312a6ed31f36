/* What the library in a user's program leaves for each kernel that it set out to capture. Records
 * last only until jitscope has made experiments of them. */
#pragma once

#include "model/launch.h"

/* The program's environment. */
#define SNAPSHOT_FOLDER "JITSCOPE_CAPTURE_FOLDER"
#define SNAPSHOT_KERNELS "JITSCOPE_CAPTURE_KERNELS" /* patterns, one a line; none means all */
#define SNAPSHOT_LAUNCH "JITSCOPE_CAPTURE_LAUNCH"   /* from 1; 0 for the first that can be had */
#define SNAPSHOT_MOST_BYTES "JITSCOPE_CAPTURE_BYTES"

/* The files' endings. Data and modules are named for their content. */
#define SNAPSHOT_RECORD ".launch"
#define SNAPSHOT_DATA ".npy"
#define SNAPSHOT_MODULE ".cubin"

enum { SNAPSHOT_HEADER_BYTES = 128, SNAPSHOT_NAME_DIGITS = 16 };

/* An allocation or a CUDA array that the launch can reach, or a variable of its module. */
struct saved_memory {
    const char *symbol; /* NULL for an allocation */
    int64_t address, bytes;
    const char *before; /* a file, unless `is_unsaved` */
    const char *after;  /* NULL when the launch did not change it */
    bool
        is_unsaved; /* a variable that is as its module gives it, or a large one of the next kind */
    /* It only ends where an argument points, which is also the start of another. Such an argument
     * is rarely the end of this one. */
    bool is_neighbour;
    bool on_host, is_managed, holds_pointers;
    bool is_array; /* its address only tells it from others */
};

/* A texture or a surface whose handle equals a word of the arguments, which may be chance. */
struct saved_object {
    int64_t handle;
    struct object object; /* without its buffer */
    int64_t address;      /* of its first texel, in one of the saved memories */
    const char *obstacle; /* to an experiment, such as "with mipmaps"; or NULL */
};

struct saved_parameter {
    struct blob bytes;
};

struct saved_launch {
    const char *symbol;
    const char *refusal; /* why there is no more than the symbol, or NULL */
    const char *module;  /* a file */
    int64_t launch;      /* which of the kernel's, from 1 */
    struct shape shape;
    LIST(struct saved_parameter) parameters;
    LIST(struct saved_memory) memory;
    LIST(struct saved_object) objects;
    int64_t registers;
    int64_t capability; /* of the GPU: 90 */
    int64_t stack_bytes, heap_bytes;
    bool program_has_textures;
    struct strings left_out; /* settings of the launch that an experiment cannot state */
};

extern const struct layout saved_launch_layout;

/* A .npy header of SNAPSHOT_HEADER_BYTES for elements that NumPy calls `descr`, such as "<f4". */
struct blob record_npy_header(struct arena *arena, const char *descr, int64_t count);
/* Whether a kernel's symbol, its name or that without namespaces and template arguments matches one
 * of the shell patterns, or there are none. */
bool record_is_wanted(struct arena *arena, struct strings patterns, const char *symbol);
