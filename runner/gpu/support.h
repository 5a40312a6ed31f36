/* jitscope's own kernels, ready to launch. Calls that return no result only queue their work. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/tally.h"

enum support_kernel {
    SUPPORT_EMPTY,
    SUPPORT_GATE,
    SUPPORT_SPIN,
    SUPPORT_READ,
    SUPPORT_COPY,
    SUPPORT_FILL,
    SUPPORT_SURVEY,
    SUPPORT_DIFFER,
    SUPPORT_CALIBRATE,
    SUPPORT_NUDGE,
    SUPPORT_SORT,
    SUPPORT_DIGEST,
    SUPPORT_KERNELS,
};

/* A first run waits for them to compile, so they are several modules, which compile at once. */
enum { SUPPORT_MODULES = 3 };
struct support_images {
    struct blob items[SUPPORT_MODULES];
};

/* Addresses and sizes for support_copy and support_differ are multiples of this. */
enum { SUPPORT_WORD_BYTES = 16 };

struct support {
    struct gpu *gpu;
    CUfunction functions[SUPPORT_KERNELS];
    unsigned blocks; /* that fill the device */
    CUdeviceptr flush;
    size_t flush_bytes;
    volatile struct gate *gate;
    struct tally *tallies;
    CUdeviceptr scratch;
};

/* How to build one of the images that support_open takes. */
struct build_request support_request(struct arena *arena, int module, struct arch arch);
bool support_open(struct support *support, struct gpu *gpu, const struct support_images *images);

/* On one thread. */
bool support_launch_alone(struct support *support, enum support_kernel kernel, void **arguments);
/* Leaves L2 holding only clean lines of a buffer that nothing else uses. */
bool support_flush(struct support *support);
bool support_copy(struct support *support, CUdeviceptr to, CUdeviceptr from, size_t bytes);
bool support_fill(struct support *support, CUdeviceptr data, uint64_t count,
                  struct pattern pattern);
bool support_zero(struct support *support, CUdeviceptr data, size_t bytes);
/* A view whose every element is `value`, until the next call that is not a survey. */
bool support_constant(struct support *support, double value, struct view *view);
bool support_nudge(struct support *support, struct view view, uint64_t count, uint64_t seed);
bool support_sort(struct support *support, struct view view, uint64_t count);
/* Raises each element's noise to the distance between the survey's two sides. */
bool support_widen_noise(struct support *support, struct survey survey);
bool support_census(struct support *support, struct survey survey, struct census *census);
/* Equal for ranges that hold the same bytes and are aligned alike. */
bool support_digest(struct support *support, const struct range *ranges, size_t count,
                    uint64_t *digest);
/* One thread that runs for `ns`, and leaves what it saw in the gate. It is waited for. */
bool support_spin(struct support *support, uint64_t ns);
/* Which words differ, from `*first` up to `*end`, which is 0 when none does. */
bool support_differ(struct support *support, CUdeviceptr a, CUdeviceptr b, size_t bytes,
                    uint64_t *first, uint64_t *end);
bool support_survey(struct support *support, struct survey survey, struct tally *found);
bool support_fetch(struct support *support, void *out, CUdeviceptr from, size_t bytes);
