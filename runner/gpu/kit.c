#include "gpu/kit.h"

#include "base/embedded.h"

const char *const kit_kernel_names[KIT_KERNELS + 1] = {
    "jitscope_empty", "jitscope_gate",   "jitscope_spin",   "jitscope_read", "jitscope_copy",
    "jitscope_fill",  "jitscope_differ", "jitscope_survey", "jitscope_sort"};

struct blob kit_source(struct arena *arena) {
    struct text source = {.arena = arena};
    text_add(&source, embedded_text("model/element.h"));
    text_add(&source, embedded_text("gpu/support.h"));
    text_add(&source, embedded_text("gpu/support.cu"));
    return text_blob(&source);
}

bool kit_open(struct kit *kit, struct gpu *gpu, struct blob image) {
    CUmodule module;
    void *mapped;
    /* Two and a half times L2, since replacement is not strictly by age. */
    *kit = (struct kit){gpu, .blocks = (unsigned)gpu->device.sm_count * 8,
                        .flush_bytes = ((size_t)gpu->device.l2_bytes / 32 + 1) * 80};
    if (!CU(gpu, cuModuleLoadData, &module, image.data))
        return false;
    for (int i = 0; i < KIT_KERNELS; i++)
        if (!CU(gpu, cuModuleGetFunction, &kit->functions[i], module, kit_kernel_names[i]))
            return false;
    if (!CU(gpu, cuMemAlloc_v2, &kit->flush, kit->flush_bytes) ||
        !CU(gpu, cuMemHostAlloc, &mapped, (kit->blocks + 1) * sizeof(struct tally),
            CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    kit->gate = memset(mapped, 0, sizeof(struct gate));
    kit->tallies = (struct tally *)mapped + 1;
    return true;
}

bool kit_launch_alone(struct kit *kit, enum kit_kernel kernel, void **arguments) {
    return CU(kit->gpu, cuLaunchKernel, kit->functions[kernel], 1, 1, 1, 1, 1, 1, 0,
              kit->gpu->stream, arguments, NULL);
}

static unsigned blocks_for(const struct kit *kit, uint64_t count) {
    uint64_t blocks = count / (SUPPORT_THREADS * 8) + 1;
    return blocks < kit->blocks ? (unsigned)blocks : kit->blocks;
}

static bool launch(struct kit *kit, enum kit_kernel kernel, uint64_t count, void **arguments) {
    return CU(kit->gpu, cuLaunchKernel, kit->functions[kernel], blocks_for(kit, count), 1, 1,
              SUPPORT_THREADS, 1, 1, 0, kit->gpu->stream, arguments, NULL);
}

bool kit_flush(struct kit *kit) {
    uint64_t count = kit->flush_bytes / KIT_WORD_BYTES;
    unsigned never = 0;
    return launch(kit, KIT_READ, count, (void *[]){&kit->flush, &count, &never});
}

bool kit_copy(struct kit *kit, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    uint64_t count = bytes / KIT_WORD_BYTES;
    return launch(kit, KIT_COPY, count, (void *[]){&to, &from, &count});
}

bool kit_fill(struct kit *kit, CUdeviceptr data, uint64_t count, struct pattern pattern) {
    return launch(kit, KIT_FILL, count, (void *[]){&data, &count, &pattern});
}

bool kit_sort(struct kit *kit, CUdeviceptr data, uint64_t count, enum scalar_type type) {
    for (uint64_t half = 1; half < count; half *= 2)
        for (uint64_t stride = half; stride; stride /= 2) {
            uint64_t mask = stride == half ? 2 * half - 1 : stride;
            if (!launch(kit, KIT_SORT, count, (void *[]){&data, &count, &type, &mask}))
                return false;
        }
    return true;
}

static bool gather(struct kit *kit, uint64_t count, struct tally *found) {
    *found = (struct tally){0};
    if (!gpu_wait(kit->gpu))
        return false;
    for (unsigned block = 0; block < blocks_for(kit, count); block++)
        tally_merge(found, &kit->tallies[block]);
    return true;
}

bool kit_differ(struct kit *kit, CUdeviceptr a, CUdeviceptr b, size_t bytes, struct tally *found) {
    uint64_t count = bytes / KIT_WORD_BYTES;
    return launch(kit, KIT_DIFFER, count, (void *[]){&a, &b, &count, &kit->tallies}) &&
           gather(kit, count, found);
}

bool kit_survey(struct kit *kit, struct survey survey, struct tally *found) {
    uint64_t count = survey.end - survey.first;
    return launch(kit, KIT_SURVEY, count, (void *[]){&survey, &kit->tallies}) &&
           gather(kit, count, found);
}

bool kit_fetch(struct kit *kit, void *out, CUdeviceptr from, size_t bytes) {
    return CU(kit->gpu, cuMemcpyDtoHAsync_v2, out, from, bytes, kit->gpu->stream) &&
           gpu_wait(kit->gpu);
}
