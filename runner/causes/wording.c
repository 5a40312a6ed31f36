#include "causes/wording.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "causes/causes.h"
#include "causes/lines.h"

static const char *const unit_names[UNIT_COUNT] = {
    [UNIT_ISSUE] = "the warp schedulers",
    [UNIT_INTEGER] = "the integer unit",
    [UNIT_FP32] = "the FP32 unit",
    [UNIT_FP64] = "the FP64 unit",
    [UNIT_SPECIAL] = "the unit for special functions and conversions",
    [UNIT_TENSOR] = "the tensor cores",
    [UNIT_LOAD_STORE] = "the load and store unit",
    [UNIT_L1] = "L1 and shared memory",
    [UNIT_TEXTURE] = "the texture unit",
    [UNIT_CONSTANT] = "the constant cache",
    [UNIT_L2] = "L2",
    [UNIT_DRAM] = "device memory"};

static const char *const stall_words[STALL_COUNT] = {
    [STALL_MEMORY] = "for memory",
    [STALL_MEMORY_QUEUE] = "for room in the queue to memory",
    [STALL_SHARED] = "for shared memory or special functions",
    [STALL_BARRIER] = "at barriers",
    [STALL_MATH] = "for a busy arithmetic unit",
    [STALL_DEPENDENCY] = "for the result of the step before",
    [STALL_FETCH] = "for their next instruction"};

/* What a sentence about one kernel is made from. */
struct topic {
    struct arena *arena;
    const struct loads *loads;
    enum cause cause;
    const struct site *site;          /* or NULL */
    const struct site_counts *counts; /* the site's, or else the kernel's */
    const char *place;                /* "line 15", or what stands for it */
    const struct loads *other;        /* to compare with, or NULL */
    const char *other_name;
};

static const char *place_of(struct arena *arena, const struct listing *listing,
                            const struct site *site) {
    const struct listing_line *place = lines_instruction(listing, site);
    const char *file = lines_file(listing, place);
    if (file)
        return lines_words(arena, file, place->line);
    return place ? arena_printf(arena, "the instruction `%s`", place->text)
                 : arena_printf(arena, "the instruction at 0x%" PRIx64, site->offset);
}

static struct topic topic_of(struct arena *arena, const struct loads *loads, enum cause cause) {
    const struct site *site = causes_site(loads, cause);
    return (struct topic){.arena = arena,
                          .loads = loads,
                          .cause = cause,
                          .site = site,
                          .counts = site ? &site->counts : &loads->total,
                          .place = site ? place_of(arena, loads->listing, site) : NULL};
}

/* A predicate may turn a whole warp off, which then executes the instruction but asks nothing. */
static bool has_known_requests(const struct topic *topic) {
    const struct listing_line *line =
        topic->site ? lines_instruction(topic->loads->listing, topic->site) : NULL;
    return line && *line->text != '@';
}

/* "32", "2.5". */
static const char *figure(struct arena *arena, double value) {
    return arena_printf(arena, "%.*f", value < 9.95 && fabs(value - round(value)) >= 0.05, value);
}

/* "134 million". */
static const char *amount(struct arena *arena, double count) {
    static const char *const words[] = {"", " thousand", " million", " billion", " trillion"};
    size_t step = 0;
    for (; count >= 999.5 && step + 1 < COUNT_OF(words); step++)
        count /= 1000;
    return arena_printf(arena, "%.3g%s", count, words[step]);
}

/* The link and the place, or nothing. */
static const char *at_place(const struct topic *topic, const char *link) {
    return topic->place ? arena_printf(topic->arena, "%s %s", link, topic->place) : "";
}

static const char *tell_uncoalesced(const struct topic *topic) {
    struct arena *arena = topic->arena;
    const struct site_counts *counts = topic->counts;
    const struct listing *listing = topic->loads->listing;
    double times = counts->sectors / counts->ideal_sectors;
    if (!has_known_requests(topic))
        return arena_printf(arena, "%s touches %s%sx the sectors that it needs",
                            topic->site ? topic->place : "it", topic->site ? "" : "at least ",
                            figure(arena, times));
    bool writes = lines_opcode_is(listing, topic->site, (const char *[]){"ST", NULL}),
         reads = lines_opcode_is(listing, topic->site, (const char *[]){"LD", NULL});
    const char *verb = writes ? "writes" : reads ? "reads" : "touches";
    double ideal = counts->ideal_sectors / counts->executions, theirs = NAN;
    if (topic->other && (reads || writes)) {
        const struct counters *other = topic->other->counters;
        theirs = reads ? other->load_sectors / other->load_requests
                       : other->store_sectors / other->store_requests;
    }
    return arena_printf(
        arena, "%s %s %s sectors a request where %s, so %sx the bytes move%s", topic->place, verb,
        figure(arena, counts->sectors / counts->executions),
        fabs(theirs - ideal) < 0.05
            ? arena_printf(arena, "%s %s %s", topic->other_name, verb, figure(arena, theirs))
            : arena_printf(arena, "%s would do", figure(arena, ideal)),
        figure(arena, times), topic->loads->busiest == UNIT_L1 ? " through L1" : "");
}

static const char *tell_bank_conflicts(const struct topic *topic) {
    struct arena *arena = topic->arena;
    const struct site_counts *counts = topic->counts;
    if (!has_known_requests(topic))
        return arena_printf(
            arena,
            "%s takes %sx the turns of shared memory that it needs, as threads meet in a bank",
            topic->site ? topic->place : "it",
            figure(arena, counts->wavefronts / counts->ideal_wavefronts));
    return arena_printf(
        arena,
        "%s takes %s turns of shared memory a request where %s would do, as threads meet in a bank",
        topic->place, figure(arena, counts->wavefronts / counts->executions),
        figure(arena, counts->ideal_wavefronts / counts->executions));
}

static const char *tell_divergence(const struct topic *topic) {
    struct arena *arena = topic->arena;
    const struct counters *counters = topic->loads->counters;
    if (topic->site && loads_is_limited_by_gaps(topic->loads))
        return arena_printf(
            arena,
            "%s runs for only some of a warp's threads, so it moves %sx the sectors that it needs",
            topic->place, figure(arena, topic->counts->sectors / topic->counts->ideal_sectors));
    const char *whole = figure(arena, counters->thread_instructions / counters->instructions);
    if (!topic->site)
        return arena_printf(arena, "only %s of a warp's 32 threads are active on average", whole);
    return arena_printf(
        arena, "%s runs with %s of a warp's 32 threads, and the whole kernel with %s on average",
        topic->place, figure(arena, topic->counts->threads / topic->counts->executions), whole);
}

static const char *tell_atomics(const struct topic *topic) {
    struct arena *arena = topic->arena;
    const struct loads *loads = topic->loads;
    if (topic->site && topic->counts->wavefronts > 0)
        return arena_printf(
            arena, "the atomics of %s collide in shared memory, and make %.0f%% of its work",
            topic->place, loads->waste[CAUSE_ATOMICS][UNIT_L1] * 100);
    return arena_printf(arena,
                        "the atomics%s queue for a few addresses: one slice of L2 spends %.0f%% of "
                        "the time on them, while no other unit is over %.0f%% busy",
                        at_place(topic, " of"), loads->counters->atomic_busy * 100,
                        ceil(loads->busy[loads->busiest] * 100));
}

static const char *tell_local_memory(const struct topic *topic) {
    const struct site_counts *total = &topic->loads->total;
    return arena_printf(topic->arena, "local memory makes %.0f%% of its traffic%s",
                        total->local_sectors / (total->local_sectors + total->sectors) * 100,
                        at_place(topic, ", most of all at"));
}

static const char *tell_barriers(const struct topic *topic) {
    return arena_printf(topic->arena, "its warps spend %.0f%% of their time at barriers%s",
                        topic->loads->stalls[STALL_BARRIER] * 100,
                        at_place(topic, ", most of all at"));
}

static const char *tell_small_grid(const struct topic *topic) {
    const struct loads *loads = topic->loads;
    return arena_printf(topic->arena, "with %s, %.0f%% of the %" PRId64 " multiprocessors idle",
                        units_count(topic->arena, (int64_t)loads->counters->blocks, "block"),
                        floor((1 - loads->filled) * 100), loads->device->sm_count);
}

static const char *tell_latency(const struct topic *topic) {
    const struct loads *loads = topic->loads;
    enum stall most = STALL_MEMORY;
    for (enum stall stall = most; stall < STALL_OTHER; stall++)
        most = loads->stalls[stall] > loads->stalls[most] ? stall : most;
    return arena_printf(
        topic->arena,
        "no unit is over %.0f%% busy, and at %.0f%% occupancy its warps spend %.0f%% "
        "of their time waiting %s%s",
        ceil(loads->busy[loads->busiest] * 100), loads->counters->occupancy * 100,
        loads->stalls[most] * 100, stall_words[most], at_place(topic, ", most of all for"));
}

/* What comes from device memory passes L2 too, which is then about as busy. */
static enum unit unit_to_name(const struct loads *loads) {
    bool is_dram = loads->busiest == UNIT_L2 && loads->busy[UNIT_DRAM] > loads->busy[UNIT_L2] - 0.1;
    return is_dram ? UNIT_DRAM : loads->busiest;
}

static const char *tell_peak(const struct topic *topic) {
    enum unit unit = unit_to_name(topic->loads);
    return arena_printf(topic->arena, "it keeps %s %.0f%% busy", unit_names[unit],
                        topic->loads->busy[unit] * 100);
}

static const struct telling {
    const char *noun;
    const char *(*evidence)(const struct topic *topic);
    const char *remedy;
} tellings[CAUSE_COUNT] = {
    [CAUSE_UNCOALESCED] = {.noun = "uncoalesced access",
                           .evidence = tell_uncoalesced,
                           .remedy = "Let neighbouring threads take neighbouring elements."},
    [CAUSE_BANK_CONFLICTS] = {.noun = "bank conflicts",
                              .evidence = tell_bank_conflicts,
                              .remedy = "Pad the array's rows, or index it so that neighbouring "
                                        "threads take neighbouring words."},
    [CAUSE_DIVERGENCE] = {.noun = "divergence",
                          .evidence = tell_divergence,
                          .remedy = "Give the threads of a warp the same branch and the same "
                                    "number of turns, in blocks of whole warps."},
    [CAUSE_ATOMICS] =
        {.noun = "atomics",
         .evidence = tell_atomics,
         .remedy = "Add up within a warp or a block first, and let one thread do the atomic."},
    [CAUSE_LOCAL_MEMORY] =
        {.noun = "local memory",
         .evidence = tell_local_memory,
         .remedy =
             "Index a thread's arrays only by constants, or allow more registers if they spill."},
    [CAUSE_BARRIERS] =
        {.noun = "barriers",
         .evidence = tell_barriers,
         .remedy =
             "Share the work before a barrier evenly among the warps, or use smaller blocks."},
    [CAUSE_SMALL_GRID] = {.noun = "a small grid",
                          .evidence = tell_small_grid,
                          .remedy = "Divide the work among more blocks."},
    [CAUSE_LATENCY] = {.noun = "latency",
                       .evidence = tell_latency,
                       .remedy =
                           "Run more warps, or give each thread independent work to overlap."},
    [CAUSE_BANDWIDTH] = {.noun = "bandwidth", .evidence = tell_peak},
    [CAUSE_COMPUTE] = {.noun = "compute", .evidence = tell_peak},
};

static const char *tell(const struct topic *topic) {
    const struct telling *telling = &tellings[topic->cause];
    const char *remedy = topic->cause == CAUSE_LOCAL_MEMORY && topic->loads->is_debug
                             ? "A debug build keeps variables there; use -lineinfo in place of -G."
                             : telling->remedy;
    return arena_printf(topic->arena, "%s.%s%s", telling->evidence(topic), remedy ? " " : "",
                        remedy ? remedy : "");
}

const char *wording_limit(struct arena *arena, const struct loads *loads) {
    enum cause cause = loads->kernel->cause;
    struct topic topic = topic_of(arena, loads, cause);
    if (cause)
        return arena_printf(arena, "limited by %s: %s", tellings[cause].noun, tell(&topic));
    if (causes_is_balanced(loads))
        return arena_printf(arena, "limited by no one thing: the highest load is %.0f%%, on %s.",
                            loads->busy[loads->busiest] * 100, unit_names[loads->busiest]);
    if (!causes_has_stragglers(loads))
        return NULL;
    return arena_printf(arena,
                        "held up by its last blocks, while the multiprocessors idle for %.0f%% of "
                        "the time. Share the work more evenly among the blocks.",
                        (1 - loads->filled) * 100);
}

/* The verb and its object, for kinds that are a count of something. */
static const char *const counted[][2] = {
    [DIFFERENCE_INSTRUCTIONS] = {"its warps execute", "instructions"},
    [DIFFERENCE_GLOBAL_ACCESSES] = {"it makes", "requests to global memory"},
    [DIFFERENCE_SHARED_ACCESSES] = {"it takes", "turns of shared memory"}};

static const char *tell_tail(struct arena *arena, const struct loads *own,
                             const struct loads *other, const char *name) {
    return arena_printf(arena,
                        "its multiprocessors idle for %.0f%% of the time while others finish, "
                        "against %.0f%% in %s",
                        (1 - own->filled) * 100, (1 - other->filled) * 100, name);
}

static const char *tell_waits(struct arena *arena, const struct difference *difference,
                              const char *name, bool is_slower) {
    return arena_printf(arena, "its warps wait %s %s %s than those of %s.",
                        units_factor(arena, difference->amounts[0] / difference->amounts[1]),
                        is_slower ? "longer" : "less", stall_words[difference->stall], name);
}

const char *wording_difference(struct arena *arena, const struct difference *difference,
                               const struct loads *own, const struct loads *other, const char *name,
                               bool is_slower) {
    double ours = difference->amounts[!is_slower], theirs = difference->amounts[is_slower];
    struct topic topic = topic_of(arena, is_slower ? own : other, difference->cause);
    switch (difference->kind) {
    case DIFFERENCE_CAUSE:
        topic.other = is_slower ? other : NULL;
        topic.other_name = name;
        if (is_slower)
            return tell(&topic);
        return arena_printf(arena, "it loses less to %s than %s. There, %s.",
                            tellings[difference->cause].noun, name,
                            tellings[difference->cause].evidence(&topic));
    case DIFFERENCE_INSTRUCTIONS:
    case DIFFERENCE_GLOBAL_ACCESSES:
    case DIFFERENCE_SHARED_ACCESSES:
        return arena_printf(arena, "%s %s %s, against %s in %s.", counted[difference->kind][0],
                            amount(arena, ours), counted[difference->kind][1],
                            amount(arena, theirs), name);
    case DIFFERENCE_L2_BYTES:
    case DIFFERENCE_DRAM_BYTES:
        return arena_printf(
            arena, "it moves %s to and from %s, against %s in %s.", units_bytes(arena, ours),
            unit_names[difference->kind == DIFFERENCE_L2_BYTES ? UNIT_L2 : UNIT_DRAM],
            units_bytes(arena, theirs), name);
    case DIFFERENCE_UNIT:
        return arena_printf(arena, "it gives %s %s cycles of work, against %s in %s.",
                            unit_names[difference->unit], amount(arena, ours),
                            amount(arena, theirs), name);
    case DIFFERENCE_WARPS:
        return arena_printf(arena,
                            "it has %s warps at hand to hide its waits: %.0f%% occupancy, against "
                            "%.0f%% in %s.",
                            is_slower ? "fewer" : "more", ours * 100, theirs * 100, name);
    case DIFFERENCE_TAIL: return arena_printf(arena, "%s.", tell_tail(arena, own, other, name));
    case DIFFERENCE_TAIL_AND_WAITS:
        return arena_printf(arena, "%s; and %s", tell_tail(arena, own, other, name),
                            tell_waits(arena, difference, name, is_slower));
    default:
        assert(difference->kind == DIFFERENCE_WAITS);
        return tell_waits(arena, difference, name, is_slower);
    }
}
