/* jitscope's own kernels, ready to launch. Calls that return no result only queue their work. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/support.h"

enum kit_kernel {
    KIT_EMPTY,
    KIT_GATE,
    KIT_SPIN,
    KIT_READ,
    KIT_COPY,
    KIT_FILL,
    KIT_DIFFER,
    KIT_SURVEY,
    KIT_SORT,
    KIT_KERNELS,
};

extern const char *const kit_kernel_names[KIT_KERNELS + 1];

/* Addresses and sizes for kit_copy and kit_differ are multiples of this. */
enum { KIT_WORD_BYTES = 16 };

struct kit {
    struct gpu *gpu;
    CUfunction functions[KIT_KERNELS];
    unsigned blocks; /* that fill the device */
    CUdeviceptr flush;
    size_t flush_bytes;
    volatile struct gate *gate;
    struct tally *tallies;
};

/* The source of the image that kit_open takes. */
struct blob kit_source(struct arena *arena);
bool kit_open(struct kit *kit, struct gpu *gpu, struct blob image);

/* On one thread. */
bool kit_launch_alone(struct kit *kit, enum kit_kernel kernel, void **arguments);
/* Leaves L2 holding only clean lines of a buffer that nothing else uses. */
bool kit_flush(struct kit *kit);
bool kit_copy(struct kit *kit, CUdeviceptr to, CUdeviceptr from, size_t bytes);
bool kit_fill(struct kit *kit, CUdeviceptr data, uint64_t count, struct pattern pattern);
bool kit_sort(struct kit *kit, CUdeviceptr data, uint64_t count, enum scalar_type type);
/* In `found`, `mismatches` is not 0 when any word differs, and `first` and `last` count words. */
bool kit_differ(struct kit *kit, CUdeviceptr a, CUdeviceptr b, size_t bytes, struct tally *found);
bool kit_survey(struct kit *kit, struct survey survey, struct tally *found);
bool kit_fetch(struct kit *kit, void *out, CUdeviceptr from, size_t bytes);
