#include "causes/loads.h"

#include <math.h>

#include "causes/lines.h"

enum { WARP = 32, SECTOR_BYTES = 32, FEWEST_SAMPLES = 200, LONGEST_RETRY = 12 };

/* `part` of `whole`, from 0 to 1; and 0 when either is unknown. */
static double share(double part, double whole) {
    return part > 0 && whole > 0 ? fmin(part / whole, 1) : 0;
}

static void find_busy(struct loads *loads, const struct result *result) {
    const struct counters *counters = loads->counters;
    const double busy[UNIT_COUNT] = {[UNIT_ISSUE] = counters->issue_busy,
                                     [UNIT_INTEGER] = counters->integer_busy,
                                     [UNIT_FP32] = counters->fp32_busy,
                                     [UNIT_FP64] = counters->fp64_busy,
                                     [UNIT_SPECIAL] = counters->special_busy,
                                     [UNIT_TENSOR] = counters->tensor_busy,
                                     [UNIT_LOAD_STORE] = counters->load_store_busy,
                                     [UNIT_L1] = counters->l1_busy,
                                     [UNIT_TEXTURE] = counters->texture_busy,
                                     [UNIT_CONSTANT] = counters->constant_busy,
                                     [UNIT_L2] = counters->l2_busy,
                                     [UNIT_DRAM] = counters->dram_busy};
    loads->filled =
        1 - share(counters->busiest_sm_busy - counters->sm_busy, counters->busiest_sm_busy);
    /* Counting adds a few idle microseconds, which would make a short kernel look idle. It also
     * uses L2 a little, which would make a very short one look busy. */
    double working = counters->busiest_sm_busy > 0 ? fmax(counters->busiest_sm_busy, 0.7) : 1;
    double sm_working = counters->sm_busy > 0 ? counters->sm_busy : 1;
    /* A lone kernel's share of the bandwidth is the one that its table shows. */
    double of_bandwidth =
        result->run && !result->explain->kernels.count
            ? counters->dram_bytes / result->run->ns * 1e9 / loads->device->peak_bytes_per_s
            : NAN;
    loads->knows_dram = isfinite(of_bandwidth) || isfinite(counters->dram_busy);
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++) {
        loads->busy[unit] = share(busy[unit], unit < UNIT_L2 ? sm_working : working);
        loads->cycles[unit] = share(busy[unit], 1) * counters->cycles;
        if (unit == UNIT_DRAM && isfinite(of_bandwidth))
            loads->busy[unit] = share(of_bandwidth, 1);
        if (loads->busy[unit] > loads->busy[loads->busiest])
            loads->busiest = unit;
    }
}

/* A warp's access needs at most a sector for each byte that one of its threads moves. */
static double most_sectors_needed(const struct widths *widths, double requests) {
    return requests * (!widths || widths->b256 ? 32 : widths->b128 ? 16 : widths->b64 ? 8 : 4);
}

static void estimate_total(struct loads *loads, const struct result *result) {
    const struct counters *counters = loads->counters;
    const struct mix *mix =
        result->code && !result->settings.calls.count ? result->code->mix : NULL;
    struct site_counts *total = &loads->total;
    total->sectors = counters->load_sectors + counters->store_sectors;
    total->ideal_sectors =
        fmin(counters->load_sectors,
             most_sectors_needed(mix ? &mix->loads : NULL, counters->load_requests)) +
        fmin(counters->store_sectors,
             most_sectors_needed(mix ? &mix->stores : NULL, counters->store_requests));
    total->wavefronts = counters->shared_wavefronts;
    total->ideal_wavefronts = counters->shared_wavefronts - counters->bank_conflicts;
}

/* Sectors that were asked for in vain cost L2 and device memory nothing if L1 has them, nor device
 * memory if L2 has. So each level's waste is what it moved beyond what was needed of it. */
static void find_traffic_waste(struct loads *loads, enum cause cause, double wasted_sectors) {
    const struct counters *counters = loads->counters;
    double all = loads->total.sectors + fmax(loads->total.local_sectors, 0);
    double *waste = loads->waste[cause], needed_bytes = (all - wasted_sectors) * SECTOR_BYTES;
    waste[UNIT_L1] = share(wasted_sectors, all) *
                     (1 - share(counters->shared_wavefronts, counters->l1_wavefronts));
    if (!(wasted_sectors > 0))
        return;
    waste[UNIT_L2] = fmin(share(counters->l2_bytes - needed_bytes, counters->l2_bytes),
                          share(wasted_sectors, all));
    waste[UNIT_DRAM] = fmin(share(counters->dram_bytes - needed_bytes, counters->dram_bytes),
                            share(wasted_sectors, all));
}

/* Hardware adds integers in shared memory itself. For other types it is a loop around a compare and
 * swap, whose instructions run equally often and with few of a warp's threads. */
bool loads_is_contended(const struct loads *loads, const struct site *site) {
    const struct sites *sites = &loads->kernel->instructions;
    size_t at = (size_t)(site - sites->items);
    const struct site_counts *own = &site->counts;
    if (own->atomics > 0 && own->wavefronts > 2 * own->ideal_wavefronts)
        return true;
    for (size_t i = at > LONGEST_RETRY ? at - LONGEST_RETRY : 0;
         i < sites->count && i <= at + LONGEST_RETRY; i++) {
        const struct site *near = &sites->items[i];
        if (near->counts.atomics > 0 && near->counts.executions == own->executions &&
            own->threads < 0.75 * WARP * own->executions &&
            lines_opcode_is(loads->listing, near, (const char *[]){"ATOMS.CAS", NULL}))
            return true;
    }
    return false;
}

/* Threads must share sectors, or a few of them may just as well be scattered. Under a predicate,
 * threads that are off are counted too, and whole warps may be. There it must be a narrow store,
 * since threads that load one value look alike, and the kernel's real requests must agree. */
bool loads_has_gaps(const struct loads *loads, const struct site *site) {
    const struct site_counts *own = &site->counts;
    if (!(own->sectors > own->ideal_sectors))
        return false;
    double of_full_warp = lines_access_bytes(loads->listing, site) * WARP / (double)SECTOR_BYTES;
    if (!(own->sectors <= of_full_warp * own->executions))
        return false;
    if (*lines_instruction(loads->listing, site)->text != '@')
        return own->threads < 0.75 * WARP * own->executions && own->sectors < 0.75 * own->threads;
    return lines_opcode_is(loads->listing, site, (const char *[]){"ST", NULL}) &&
           of_full_warp <= 4 && own->ideal_sectors > own->executions &&
           loads->counters->store_sectors <= of_full_warp * loads->counters->store_requests;
}

static void find_waste(struct loads *loads) {
    const struct counters *counters = loads->counters;
    const struct site_counts *total = &loads->total;
    struct site_counts contended = {0};
    double local_executions = 0, gaps = 0;
    FOR_EACH (site, loads->kernel->instructions) {
        if (loads_is_contended(loads, site))
            site_counts_add(&contended, &site->counts);
        local_executions += site->counts.local_sectors > 0 ? site->counts.executions : 0;
        gaps += loads_has_gaps(loads, site) ? site->counts.sectors - site->counts.ideal_sectors : 0;
    }
    find_traffic_waste(loads, CAUSE_UNCOALESCED, total->sectors - total->ideal_sectors - gaps);
    find_traffic_waste(loads, CAUSE_DIVERGENCE, gaps);
    find_traffic_waste(loads, CAUSE_LOCAL_MEMORY, fmax(total->local_sectors, 0));
    loads->waste[CAUSE_LOCAL_MEMORY][UNIT_ISSUE] = share(local_executions, total->executions);
    loads->waste[CAUSE_LOCAL_MEMORY][UNIT_LOAD_STORE] = loads->waste[CAUSE_LOCAL_MEMORY][UNIT_L1];
    loads->waste[CAUSE_BANK_CONFLICTS][UNIT_L1] =
        share(total->wavefronts - total->ideal_wavefronts -
                  (contended.wavefronts - contended.ideal_wavefronts),
              counters->l1_wavefronts);
    loads->waste[CAUSE_ATOMICS][UNIT_L1] = share(contended.wavefronts, counters->l1_wavefronts);
    double retries = share(contended.executions, total->executions);
    double idle_lanes = share(WARP * counters->instructions - counters->thread_instructions,
                              WARP * counters->instructions);
    for (enum unit unit = 0; unit < UNIT_L1; unit++) {
        loads->waste[CAUSE_ATOMICS][unit] = retries;
        loads->waste[CAUSE_DIVERGENCE][unit] = idle_lanes * (1 - retries);
    }
}

struct loads loads_of(const struct device *device, const struct listing *listing,
                      const struct result *result, const struct kernel_explanation *kernel) {
    struct loads loads = {.kernel = kernel,
                          .counters = &kernel->counters,
                          .listing = listing,
                          .device = device,
                          .is_debug = result->code && result->code->debug,
                          .total = lines_total(kernel)};
    loads.is_counted = loads.total.executions > 0;
    if (!loads.is_counted)
        estimate_total(&loads, result);
    find_busy(&loads, result);
    find_waste(&loads);
    double samples = site_counts_samples(&loads.total);
    for (enum stall stall = 0; samples >= FEWEST_SAMPLES && stall < STALL_COUNT; stall++)
        loads.stalls[stall] = share(loads.total.samples[stall], samples);
    return loads;
}

double loads_saving(const struct loads *loads, enum cause cause) {
    /* The GPU starts at most one block a cycle, which very short blocks come near. */
    double highest = share(loads->counters->blocks, loads->counters->cycles);
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        highest = fmax(highest, loads->busy[unit] * (1 - loads->waste[cause][unit]));
    return loads->busy[loads->busiest] - highest;
}

bool loads_is_limited_by_gaps(const struct loads *loads) {
    return loads->busiest >= UNIT_L1 && loads->waste[CAUSE_DIVERGENCE][loads->busiest] > 0;
}
