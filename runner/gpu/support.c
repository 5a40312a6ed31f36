#include "gpu/support.h"

#include "base/embedded.h"

static const struct {
    const char *name;
    int module;
} kernels[SUPPORT_KERNELS] = {
    [SUPPORT_EMPTY] = {"jitscope_empty", 0},         [SUPPORT_GATE] = {"jitscope_gate", 0},
    [SUPPORT_SPIN] = {"jitscope_spin", 0},           [SUPPORT_READ] = {"jitscope_read", 0},
    [SUPPORT_COPY] = {"jitscope_copy", 0},           [SUPPORT_FILL] = {"jitscope_fill", 0},
    [SUPPORT_SURVEY] = {"jitscope_survey", 1},       [SUPPORT_DIFFER] = {"jitscope_differ", 2},
    [SUPPORT_CALIBRATE] = {"jitscope_calibrate", 2}, [SUPPORT_NUDGE] = {"jitscope_nudge", 2},
    [SUPPORT_SORT] = {"jitscope_sort", 2},           [SUPPORT_DIGEST] = {"jitscope_digest", 2},
};

struct build_request support_request(struct arena *arena, int module, struct arch arch) {
    struct text source = {.arena = arena};
    text_printf(&source, "#define MODULE %d\n%s%s%s", module, embedded_text("model/element.h"),
                embedded_text("gpu/tally.h"), embedded_text("gpu/support_kernels.cu"));
    struct build_request request = {.purpose = BUILD_TIMED,
                                    .name = "jitscope-support.cu",
                                    .folder = "/",
                                    .source = text_blob(&source),
                                    .arch = arch};
    for (int i = 0; i < SUPPORT_KERNELS; i++)
        if (kernels[i].module == module)
            LIST_ADD(arena, request.kernels, kernels[i].name);
    return request;
}

bool support_open(struct support *support, struct gpu *gpu, const struct support_images *images) {
    CUmodule modules[SUPPORT_MODULES];
    void *mapped;
    /* Two and a half times L2, since replacement is not strictly by age. */
    *support = (struct support){.gpu = gpu,
                                .blocks = (unsigned)gpu->device.sm_count * 8,
                                .flush_bytes = ((size_t)gpu->device.l2_bytes / 32 + 1) * 80};
    for (int i = 0; i < SUPPORT_MODULES; i++)
        if (!CU(gpu, cuModuleLoadData, &modules[i], images->items[i].data))
            return false;
    for (int i = 0; i < SUPPORT_KERNELS; i++)
        if (!CU(gpu, cuModuleGetFunction, &support->functions[i], modules[kernels[i].module],
                kernels[i].name))
            return false;
    if (!CU(gpu, cuMemAlloc_v2, &support->flush, support->flush_bytes + sizeof(struct census)) ||
        !CU(gpu, cuMemHostAlloc, &mapped, (support->blocks + 1) * sizeof(struct tally),
            CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    support->gate = memset(mapped, 0, sizeof(struct gate));
    support->tallies = (struct tally *)mapped + 1;
    support->scratch = support->flush + support->flush_bytes;
    return true;
}

bool support_launch_alone(struct support *support, enum support_kernel kernel, void **arguments) {
    return CU(support->gpu, cuLaunchKernel, support->functions[kernel], 1, 1, 1, 1, 1, 1, 0,
              support->gpu->stream, arguments, NULL);
}

static unsigned blocks_for(const struct support *support, uint64_t count) {
    uint64_t blocks = count / (SUPPORT_THREADS * 8) + 1;
    return blocks < support->blocks ? (unsigned)blocks : support->blocks;
}

static bool launch(struct support *support, enum support_kernel kernel, uint64_t count,
                   void **arguments) {
    return CU(support->gpu, cuLaunchKernel, support->functions[kernel], blocks_for(support, count),
              1, 1, SUPPORT_THREADS, 1, 1, 0, support->gpu->stream, arguments, NULL);
}

bool support_flush(struct support *support) {
    uint64_t count = support->flush_bytes / SUPPORT_WORD_BYTES;
    unsigned never = 0;
    return launch(support, SUPPORT_READ, count, (void *[]){&support->flush, &count, &never});
}

bool support_copy(struct support *support, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    uint64_t count = bytes / SUPPORT_WORD_BYTES;
    return launch(support, SUPPORT_COPY, count, (void *[]){&to, &from, &count});
}

bool support_fill(struct support *support, CUdeviceptr data, uint64_t count,
                  struct pattern pattern) {
    return launch(support, SUPPORT_FILL, count, (void *[]){&data, &count, &pattern});
}

bool support_zero(struct support *support, CUdeviceptr data, size_t bytes) {
    return support_fill(support, data, bytes / sizeof(uint32_t),
                        (struct pattern){.type = SCALAR_U32});
}

bool support_constant(struct support *support, double value, struct view *view) {
    struct pattern constant = {.type = SCALAR_F64, .first = element_from_double(SCALAR_F64, value)};
    *view = (struct view){.data = support->scratch, .type = SCALAR_F64, .run = 1, .stride = 0};
    return support_fill(support, view->data, 1, constant);
}

bool support_nudge(struct support *support, struct view view, uint64_t count, uint64_t seed) {
    return launch(support, SUPPORT_NUDGE, count, (void *[]){&view, &count, &seed});
}

bool support_widen_noise(struct support *support, struct survey survey) {
    return launch(support, SUPPORT_CALIBRATE, survey.end, (void *[]){&survey, &(CUdeviceptr){0}});
}

bool support_census(struct support *support, struct survey survey, struct census *census) {
    return support_zero(support, support->scratch, sizeof *census) &&
           launch(support, SUPPORT_CALIBRATE, survey.end, (void *[]){&survey, &support->scratch}) &&
           support_fetch(support, census, support->scratch, sizeof *census);
}

bool support_digest(struct support *support, const struct range *ranges, size_t count,
                    uint64_t *digest) {
    const uint64_t *shares = (const uint64_t *)support->tallies;
    *digest = 0;
    for (size_t first = 0; first < count; first += DIGEST_RANGES) {
        struct ranges some = {0};
        uint64_t words = 0;
        for (size_t i = 0; i < DIGEST_RANGES && first + i < count; i++) {
            some.items[i] = ranges[first + i];
            words += some.items[i].bytes / SUPPORT_WORD_BYTES;
        }
        if (!launch(support, SUPPORT_DIGEST, 2 * words, (void *[]){&some, &shares}) ||
            !gpu_wait(support->gpu))
            return false;
        for (unsigned block = 0; block < blocks_for(support, 2 * words); block++)
            *digest += shares[block];
    }
    return true;
}

bool support_spin(struct support *support, uint64_t ns) {
    return support_launch_alone(support, SUPPORT_SPIN, (void *[]){&support->gate, &ns}) &&
           gpu_wait(support->gpu);
}

bool support_sort(struct support *support, struct view view, uint64_t count) {
    for (uint64_t half = 1; half < count; half *= 2)
        for (uint64_t stride = half; stride; stride /= 2) {
            uint64_t mask = stride == half ? 2 * half - 1 : stride;
            if (!launch(support, SUPPORT_SORT, count, (void *[]){&view, &count, &mask}))
                return false;
        }
    return true;
}

bool support_differ(struct support *support, CUdeviceptr a, CUdeviceptr b, size_t bytes,
                    uint64_t *first, uint64_t *end) {
    uint64_t count = bytes / SUPPORT_WORD_BYTES, found[2] = {0};
    bool ok =
        support_zero(support, support->scratch, sizeof found) &&
        launch(support, SUPPORT_DIFFER, count, (void *[]){&a, &b, &count, &support->scratch}) &&
        support_fetch(support, found, support->scratch, sizeof found);
    *first = ~found[0];
    *end = found[1];
    return ok;
}

bool support_survey(struct support *support, struct survey survey, struct tally *found) {
    uint64_t count = survey.end - survey.first;
    *found = (struct tally){0};
    if (!launch(support, SUPPORT_SURVEY, count, (void *[]){&survey, &support->tallies}) ||
        !gpu_wait(support->gpu))
        return false;
    for (unsigned block = 0; block < blocks_for(support, count); block++)
        tally_merge(found, &support->tallies[block]);
    return true;
}

/* Through pinned memory where it fits, which is quicker. */
bool support_fetch(struct support *support, void *out, CUdeviceptr from, size_t bytes) {
    void *via = bytes <= support->blocks * sizeof(struct tally) ? support->tallies : out;
    if (!CU(support->gpu, cuMemcpyDtoHAsync_v2, via, from, bytes, support->gpu->stream) ||
        !gpu_wait(support->gpu))
        return false;
    memmove(out, via, bytes);
    return true;
}
