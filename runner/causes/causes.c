#include "causes/causes.h"

#include <math.h>

#include <string.h>

#include "base/map.h"
#include "causes/lines.h"

enum { WARP = 32 };

/* All are shares. NVIDIA's own tools also take a unit at 60% of its peak as the limit. */
#define NEAR_PEAK 0.6
#define BUSY 0.45 /* a unit that is less busy limits nothing, whatever it wastes */
#define LEAST_SAVING 0.15
#define MAIN_STALL 0.4
#define FILLED 0.7

const enum cause causes_of_waste[] = {CAUSE_UNCOALESCED, CAUSE_BANK_CONFLICTS, CAUSE_DIVERGENCE,
                                      CAUSE_ATOMICS,     CAUSE_LOCAL_MEMORY,   CAUSE_UNKNOWN};

/* One address keeps one slice of L2 busy, a third of the time or more, while the rest idles. */
static bool atomics_queue(const struct loads *loads) {
    double busy = loads->counters->atomic_busy;
    return busy >= 0.2 && busy > 1.25 * loads->busy[loads->busiest];
}

static bool has_small_grid(const struct loads *loads) {
    return loads->counters->blocks < FILLED * (double)loads->device->sm_count;
}

bool causes_has_stragglers(const struct loads *loads) {
    return !has_small_grid(loads) && loads->filled < FILLED;
}

/* Warps wait alike for a memory that is full and for one that is only far away. */
static bool may_fill_dram(const struct loads *loads) {
    return !loads->knows_dram && loads->busy[loads->busiest] < NEAR_PEAK &&
           (loads->stalls[STALL_MEMORY] >= MAIN_STALL || loads->stalls[STALL_NONE] == 0);
}

bool causes_is_balanced(const struct loads *loads) {
    return !may_fill_dram(loads) && loads->busy[loads->busiest] >= BUSY &&
           loads->stalls[STALL_NONE] > 0 && loads->stalls[STALL_MEMORY_QUEUE] < MAIN_STALL / 2 &&
           !causes_has_stragglers(loads);
}

/* The waste whose end would help most, or CAUSE_UNKNOWN. `*saving` is by how much. */
static enum cause worst_waste(const struct loads *loads, double *saving) {
    enum cause worst = CAUSE_UNKNOWN;
    *saving = LEAST_SAVING;
    for (const enum cause *cause = causes_of_waste; *cause && loads->busy[loads->busiest] >= BUSY;
         cause++)
        if (loads_saving(loads, *cause) >= *saving) {
            worst = *cause;
            *saving = loads_saving(loads, worst);
        }
    return worst;
}

/* For each instruction, the samples of those that waited for it. */
static double *charge_waits(struct arena *arena, const struct loads *loads, enum stall stall) {
    const struct kernel_explanation *kernel = loads->kernel;
    double *waits = NEW_ARRAY(arena, double, kernel->instructions.count);
    FOR_EACH (site, kernel->instructions) {
        double samples = site->counts.samples[stall];
        const struct site *awaited =
            samples > 0 ? lines_awaited(loads->listing, kernel, site, stall) : NULL;
        if (awaited)
            waits[awaited - kernel->instructions.items] += samples;
    }
    return waits;
}

static bool waits_for_local_memory(const struct loads *loads) {
    struct arena *arena = arena_create();
    const double *waits = charge_waits(arena, loads, STALL_MEMORY);
    double local = 0;
    FOR_EACH (site, loads->kernel->instructions)
        local +=
            site->counts.local_sectors > 0 ? waits[site - loads->kernel->instructions.items] : 0;
    arena_destroy(arena);
    return local > loads->total.samples[STALL_MEMORY] / 2;
}

/* With no unit near its peak, the warps are waiting. A full queue means that some unit is busier
 * than these counters show. */
static enum cause choose_by_stalls(const struct loads *loads) {
    const double *stalls = loads->stalls;
    if (stalls[STALL_BARRIER] >= MAIN_STALL && stalls[STALL_BARRIER] > stalls[STALL_MEMORY])
        return CAUSE_BARRIERS;
    if (stalls[STALL_MEMORY_QUEUE] >= MAIN_STALL / 2)
        return CAUSE_UNKNOWN;
    if (stalls[STALL_MEMORY] >= MAIN_STALL)
        return waits_for_local_memory(loads) ? CAUSE_LOCAL_MEMORY : CAUSE_LATENCY;
    bool has_few_warps = loads->counters->occupancy < 1. / 3 && stalls[STALL_NONE] > 0;
    return stalls[STALL_DEPENDENCY] >= MAIN_STALL || has_few_warps ? CAUSE_LATENCY : CAUSE_UNKNOWN;
}

enum cause causes_choose(const struct loads *loads) {
    double saving, shared_load = fmax(loads->busy[UNIT_L2], loads->busy[UNIT_DRAM]);
    enum cause waste = worst_waste(loads, &saving);
    if (atomics_queue(loads))
        return CAUSE_ATOMICS;
    if (has_small_grid(loads) && shared_load < NEAR_PEAK &&
        (!waste || 1 - fmax(loads->filled, shared_load) > saving))
        return CAUSE_SMALL_GRID;
    if (may_fill_dram(loads))
        return CAUSE_UNKNOWN;
    if (waste)
        return waste;
    if (causes_has_stragglers(loads) && shared_load < NEAR_PEAK)
        return CAUSE_UNKNOWN;
    if (loads->busy[loads->busiest] >= NEAR_PEAK)
        return loads->busiest >= UNIT_LOAD_STORE ? CAUSE_BANDWIDTH : CAUSE_COMPUTE;
    return choose_by_stalls(loads);
}

static double weigh_site(const struct loads *loads, enum cause cause, const struct site *site) {
    const struct site_counts *counts = &site->counts;
    double excess = counts->sectors - counts->ideal_sectors;
    switch (cause) {
    case CAUSE_UNCOALESCED: return loads_has_gaps(loads, site) ? 0 : excess;
    case CAUSE_BANK_CONFLICTS:
        return loads_is_contended(loads, site) ? 0 : counts->wavefronts - counts->ideal_wavefronts;
    case CAUSE_DIVERGENCE:
        if (loads_is_limited_by_gaps(loads))
            return loads_has_gaps(loads, site) ? excess : 0;
        return WARP * counts->executions - counts->threads;
    case CAUSE_LOCAL_MEMORY: return counts->local_sectors;
    case CAUSE_ATOMICS:
        if (atomics_queue(loads))
            return counts->sectors > 0 && counts->atomics > 0 ? counts->threads : 0;
        return loads_is_contended(loads, site) ? counts->atomics : 0;
    case CAUSE_LATENCY:
        return loads->stalls[STALL_DEPENDENCY] >= MAIN_STALL ? counts->samples[STALL_DEPENDENCY]
                                                             : 0;
    default: return 0;
    }
}

static double *weigh_sites(struct arena *arena, const struct loads *loads, enum cause cause) {
    if (cause == CAUSE_BARRIERS)
        return charge_waits(arena, loads, STALL_BARRIER);
    if (cause == CAUSE_LATENCY && loads->stalls[STALL_MEMORY] >= MAIN_STALL)
        return charge_waits(arena, loads, STALL_MEMORY);
    const struct sites *sites = &loads->kernel->instructions;
    double *weights = NEW_ARRAY(arena, double, sites->count);
    for (size_t i = 0; i < sites->count; i++)
        weights[i] = fmax(weigh_site(loads, cause, &sites->items[i]), 0);
    return weights;
}

/* An unrolled line has many instructions, each of which may weigh less than another line's one. */
const struct site *causes_site(const struct loads *loads, enum cause cause) {
    struct arena *arena = arena_create();
    struct map lines = {.arena = arena};
    const struct sites *sites = &loads->kernel->instructions;
    const double *weights = weigh_sites(arena, loads, cause);
    double **sums = NEW_ARRAY(arena, double *, sites->count);
    for (size_t i = 0; i < sites->count; i++) {
        const struct listing_line *place = lines_instruction(loads->listing, &sites->items[i]);
        const char *key = place && place->line
                              ? arena_printf(arena, "%d:%d", (int)place->file, (int)place->line)
                              : arena_printf(arena, "%zu", i);
        sums[i] = map_ensure(&lines, key, sizeof(double));
        *sums[i] += weights[i];
    }
    size_t best = 0;
    for (size_t i = 1; i < sites->count; i++)
        if (*sums[i] > *sums[best] || (sums[i] == sums[best] && weights[i] > weights[best]))
            best = i;
    const struct site *site = sites->count && weights[best] > 0 ? &sites->items[best] : NULL;
    arena_destroy(arena);
    return site;
}

static void find_cause(const struct loads *loads, struct kernel_explanation *kernel) {
    kernel->cause = causes_choose(loads);
    const struct site *site = causes_site(loads, kernel->cause);
    const struct listing_line *place = site ? lines_instruction(loads->listing, site) : NULL;
    kernel->site = site ? site - kernel->instructions.items : -1;
    kernel->instruction = place ? place->text : NULL;
    kernel->file = lines_file(loads->listing, place);
    kernel->line = place && kernel->file ? place->line : 0;
}

/* The compiler sets registers with an FP16 multiply-add of zeros, which counts as four operations.
 * Some chips do that in the tensor cores, and keep them a little busy. */
static double count_flops(const struct listing *listing, const struct kernel_explanation *kernel) {
    const struct counters *counters = &kernel->counters;
    double fp16 = counters->fp16_flops;
    FOR_EACH (site, kernel->instructions)
        if (lines_opcode_is(listing, site, (const char *[]){"HFMA2", NULL}) &&
            strstr(lines_instruction(listing, site)->text, "-RZ, RZ"))
            fp16 -= 4 * fmax(site->counts.threads, 0);
    double tensor =
        counters->tensor_busy < 0.02 ? fmax(counters->tensor_flops, 0) : counters->tensor_flops;
    return fmax(fp16, 0) + counters->fp32_flops + counters->fp64_flops + tensor;
}

void causes_find(struct arena *arena, const struct device *device, const struct listing *listing,
                 struct result *result) {
    struct explanation *explanation = result->explain;
    struct kernel_explanations kernels = explanation_kernels(explanation);
    explanation->bytes = explanation->flops = 0;
    FOR_EACH (kernel, kernels) {
        struct loads loads = loads_of(device, listing, result, kernel);
        find_cause(&loads, kernel);
        lines_sum(arena, listing, kernel);
        explanation->bytes += (double)kernel->repeats * kernel->counters.dram_bytes;
        explanation->flops += (double)kernel->repeats * count_flops(listing, kernel);
    }
    if (!explanation->kernels.count)
        return;
    explanation->main = *explanation_longest(explanation);
    explanation->main.site = -1;
    memset(&explanation->main.lines, 0, sizeof explanation->main.lines);
    explanation->main.instructions = (struct sites){0};
}
