#include "causes/difference.h"

#include <math.h>

#include "causes/causes.h"

#define CLOSE 0.1 /* a unit within this of the busiest is as much the limit */
#define NOTABLE (1. / 3)
#define SATURATED 0.75
#define NOISE 0.025 /* by which counters differ between runs */

/* The share of the slower's time that takes it halfway to the faster's as a ratio, so that a 2x
 * fault does not pass for the reason of a 26x gap; and more than counters differ by between runs.
 */
static double enough(double gap) {
    return fmax(1 - sqrt(1 - gap), NOISE);
}

/* The share of the slower's time that it would save with only the faster's share of waste. */
static double waste_accounts_for(const struct loads *slow, const struct loads *fast,
                                 enum cause cause) {
    enum unit unit = slow->busiest;
    double kept = 1 - fmin(fast->waste[cause][unit], 0.999);
    return 1 - (1 - slow->waste[cause][unit]) / kept;
}

static bool cause_accounts(const struct loads *slow, const struct loads *fast, double gap) {
    enum cause cause = slow->kernel->cause;
    bool is_cured = fast->kernel->cause != cause;
    if (cause == CAUSE_SMALL_GRID)
        return 1 - slow->filled / fast->filled >= fmax(enough(gap), CLOSE);
    if (cause == CAUSE_BARRIERS)
        return slow->stalls[STALL_BARRIER] - (1 - gap) * fast->stalls[STALL_BARRIER] >=
                   enough(gap) &&
               is_cured;
    /* These two may limit a kernel without keeping any of its units busy. */
    if ((cause == CAUSE_ATOMICS || cause == CAUSE_LOCAL_MEMORY) && is_cured)
        return true;
    return waste_accounts_for(slow, fast, cause) >= enough(gap);
}

static bool is_limit(const struct loads *loads, enum unit unit) {
    return loads->busy[unit] >= fmax(loads->busy[loads->busiest] - CLOSE, 0.5);
}

/* The busiest unit sets the time in proportion to its work. Any other can account for no more than
 * the cycles by which it is relieved, and for nothing beside one that is saturated. */
static bool unit_accounts(const struct loads *slow, const struct loads *fast, enum unit unit,
                          double gap) {
    double relief = slow->cycles[unit] - fast->cycles[unit];
    if (is_limit(slow, unit))
        return relief / slow->cycles[unit] >= enough(gap);
    return slow->busy[unit] >= NOTABLE && slow->busy[slow->busiest] < SATURATED &&
           relief / slow->counters->cycles >= enough(gap);
}

static double global_wavefronts(const struct counters *counters) {
    return counters->l1_wavefronts - counters->shared_wavefronts;
}

static double requests(const struct counters *counters) {
    return counters->load_requests + counters->store_requests;
}

static struct difference of(enum difference_kind kind, double slow, double fast) {
    return (struct difference){.kind = kind, .amounts = {slow, fast}};
}

static struct difference of_unit(const struct loads *slow, const struct loads *fast,
                                 enum unit unit) {
    return (struct difference){
        .kind = DIFFERENCE_UNIT, .unit = unit, .amounts = {slow->cycles[unit], fast->cycles[unit]}};
}

/* The waste that makes up nearly all of what the faster spares the unit, or CAUSE_UNKNOWN. */
static enum cause waste_behind(const struct loads *slow, const struct loads *fast, enum unit unit) {
    double before = slow->cycles[unit], after = fast->cycles[unit];
    for (const enum cause *cause = causes_of_waste; *cause; cause++) {
        double shares[2] = {slow->waste[*cause][unit], fast->waste[*cause][unit]};
        if (shares[0] - shares[1] >= NOTABLE &&
            before * shares[0] - after * shares[1] >= 0.8 * (before - after))
            return *cause;
    }
    return CAUSE_UNKNOWN;
}

/* In the terms of the program, as far as the counters allow. */
static struct difference describe_unit(const struct loads *slow, const struct loads *fast,
                                       enum unit unit) {
    const struct counters *a = slow->counters, *b = fast->counters;
    bool is_global =
        global_wavefronts(a) - global_wavefronts(b) > a->shared_wavefronts - b->shared_wavefronts;
    switch (unit) {
    case UNIT_ISSUE: return of(DIFFERENCE_INSTRUCTIONS, a->instructions, b->instructions);
    case UNIT_L2: return of(DIFFERENCE_L2_BYTES, a->l2_bytes, b->l2_bytes);
    case UNIT_DRAM: return of(DIFFERENCE_DRAM_BYTES, a->dram_bytes, b->dram_bytes);
    case UNIT_LOAD_STORE:
    case UNIT_L1:
        return is_global
                   ? of(DIFFERENCE_GLOBAL_ACCESSES, requests(a), requests(b))
                   : of(DIFFERENCE_SHARED_ACCESSES, slow->total.wavefronts, fast->total.wavefronts);
    default: return of_unit(slow, fast, unit);
    }
}

/* The busiest unit that accounts for it. Instructions go first among equals, since a program has
 * them most in hand, and device memory before the L2 that it fills. */
static struct difference find_work(const struct loads *slow, const struct loads *fast, double gap) {
    struct difference best = {0};
    double highest = 0;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++) {
        struct difference found = describe_unit(slow, fast, unit);
        double rank = slow->busy[unit] + (unit == UNIT_ISSUE || unit == UNIT_DRAM ? CLOSE : 0);
        if (rank > highest && unit_accounts(slow, fast, unit, gap) &&
            1 - found.amounts[1] / found.amounts[0] >= enough(gap)) {
            enum cause cause = waste_behind(slow, fast, unit);
            best = cause ? (struct difference){.kind = DIFFERENCE_CAUSE, .cause = cause} : found;
            highest = rank;
        }
    }
    return best;
}

/* More warps keep more loads under way, which helps even near the memory's peak. */
static bool warps_account(const struct loads *slow, const struct loads *fast, double gap) {
    bool waits = slow->kernel->cause == CAUSE_LATENCY || slow->stalls[STALL_MEMORY] >= NOTABLE;
    return waits && 1 - slow->counters->occupancy / fast->counters->occupancy >=
                        fmax(enough(gap), 2 * CLOSE);
}

/* Beside a unit at its peak, warps wait for one thing or another as chance has it. */
static struct difference find_waits(const struct loads *slow, const struct loads *fast, double gap,
                                    double least) {
    struct difference best = {0};
    double most = least;
    for (enum stall stall = STALL_NONE + 1; stall < STALL_OTHER; stall++) {
        double before = slow->stalls[stall], after = fast->stalls[stall] * (1 - gap);
        if (slow->busy[slow->busiest] < SATURATED + CLOSE && after > 0 && before > 1.25 * after &&
            before - after >= most) {
            best = (struct difference){
                .kind = DIFFERENCE_WAITS, .stall = stall, .amounts = {before, after}};
            most = before - after;
        }
    }
    return best;
}

/* The kernel lasts until its slowest multiprocessor ends. Warps are sampled only before theirs
 * does, so a longer tail and longer waits are separate parts of the time, and add up. */
static struct difference find_tail(const struct loads *slow, const struct loads *fast, double gap) {
    double tail = 1 - slow->filled / fast->filled;
    if (tail >= fmax(enough(gap), CLOSE / 2))
        return (struct difference){.kind = DIFFERENCE_TAIL};
    if (!(tail >= NOISE))
        return (struct difference){0};
    struct difference both = find_waits(slow, fast, gap, fmax(enough(gap) - tail, NOISE));
    both.kind = both.kind ? DIFFERENCE_TAIL_AND_WAITS : DIFFERENCE_UNKNOWN;
    return both;
}

/* From the reasons that say most to those that say least. */
struct difference difference_find(const struct loads *slow, const struct loads *fast, double gap) {
    if (cause_accounts(slow, fast, gap))
        return (struct difference){.kind = DIFFERENCE_CAUSE, .cause = slow->kernel->cause};
    struct difference work = find_work(slow, fast, gap);
    if (work.kind)
        return work;
    if (warps_account(slow, fast, gap))
        return of(DIFFERENCE_WARPS, slow->counters->occupancy, fast->counters->occupancy);
    if (slow->busy[slow->busiest] >= SATURATED && unit_accounts(slow, fast, slow->busiest, gap))
        return of_unit(slow, fast, slow->busiest);
    struct difference waits = find_waits(slow, fast, gap, enough(gap));
    return waits.kind ? waits : find_tail(slow, fast, gap);
}
