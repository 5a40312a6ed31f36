#include "inspect/occupancy.h"

enum { WARP = 32, REGISTERS_PER_SM = 65536, REGISTER_STEP = 256, SCHEDULERS = 4 };

/* What one multiprocessor holds. */
static const struct capacity {
    int64_t capability, warps, blocks, shared_kib;
} capacities[] = {
    {70, 64, 32, 96},   {72, 64, 32, 96},   {75, 32, 16, 64},   {80, 64, 32, 164},
    {86, 48, 16, 100},  {87, 48, 16, 164},  {89, 48, 24, 100},  {90, 64, 32, 228},
    {100, 64, 32, 228}, {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100},
    {121, 48, 24, 100},
};

static int64_t round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static void limit_to(struct occupancy *occupancy, int64_t blocks, const char *limit) {
    if (blocks < occupancy->blocks_per_sm)
        *occupancy = (struct occupancy){.blocks_per_sm = blocks, .limit = limit};
}

struct occupancy *occupancy_of(struct arena *arena, const struct code *code, int64_t capability,
                               int64_t threads, int64_t dynamic_shared_bytes) {
    const struct capacity *sm = capacities;
    while (sm < capacities + COUNT_OF(capacities) && sm->capability != capability)
        sm++;
    if (sm == capacities + COUNT_OF(capacities) || threads < 1 || threads > INT32_MAX ||
        dynamic_shared_bytes < 0 || dynamic_shared_bytes > INT32_MAX)
        return NULL;
    int64_t warps = round_up(threads, WARP) / WARP;
    struct occupancy *occupancy = NEW(arena, struct occupancy);
    *occupancy = (struct occupancy){.blocks_per_sm = sm->warps / warps, .limit = "threads"};
    limit_to(occupancy, threads > 1024 ? 0 : INT64_MAX, "threads");
    limit_to(occupancy, sm->blocks, "blocks");

    /* Each scheduler has a quarter of the registers, and a warp's cannot span two. */
    int64_t warp_registers = round_up(code->registers * WARP, REGISTER_STEP);
    if (warp_registers > 0)
        limit_to(occupancy, REGISTERS_PER_SM / SCHEDULERS / warp_registers * SCHEDULERS / warps,
                 "registers");

    /* From sm_80 on, the driver takes 1 KiB of shared memory for each block. */
    int64_t shared = code->shared_bytes + dynamic_shared_bytes;
    shared = capability >= 80 ? round_up(shared + 1024, 128) : round_up(shared, 256);
    if (shared > 0)
        limit_to(occupancy, sm->shared_kib * 1024 / shared, "shared memory");

    occupancy->share = (double)(occupancy->blocks_per_sm * warps) / (double)sm->warps;
    return occupancy;
}

int64_t occupancy_most_shared_bytes(int64_t capability) {
    for (size_t i = 0; i < COUNT_OF(capacities); i++)
        if (capacities[i].capability == capability)
            return (capacities[i].shared_kib - (capability >= 80)) * 1024;
    return 0;
}
