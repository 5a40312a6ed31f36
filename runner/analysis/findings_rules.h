/* What findings.c shares with the rules. A rule looks at one trial, and when it has something to
 * say it writes a sentence or two and returns true. It cites only figures that were measured, and
 * does not name the trial, so that reports can join the trials that share a text. */
#pragma once

#include "base/map.h"
#include "model/results.h"

struct subject {
    struct arena *arena;
    const struct results *results;
    const struct result *result;
    const struct result *baseline; /* NULL for a baseline itself */
    const struct device *gpu;      /* NULL without one */
    size_t case_size;
    const struct result *cubin_trial; /* the case's first that loaded without compiling, or NULL */
    const struct map *twins;
    bool is_explained; /* an earlier rule has said how it differs from its baseline */
    struct text text;
    enum { NEXT_NOTHING, NEXT_DIFF, NEXT_SANITIZER } next_step; /* a command to suggest */
};

void finding_say(struct subject *subject, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends a rule whose next step is to look at the code. Returns true. */
bool finding_suggest_diff(struct subject *subject);
/* The trial of this case that does the same work with the same build in these modes, or NULL. */
const struct result *finding_twin(const struct subject *subject, enum launch_mode launch,
                                  enum loading loading, enum warmth jit_cache);
/* "3 loads", "1 load". */
const char *finding_count(const struct subject *subject, int64_t count, const char *noun);
/* "19 instructions against 24", for a trial and a baseline that both have code. */
const char *finding_lengths(const struct subject *subject);
/* "a", "a and b", "a, b and c". */
const char *finding_list(const struct subject *subject, struct strings items);
/* The last option that starts with `prefix` as the compiler got it, or NULL. */
const char *finding_option(const struct result *result, const char *prefix);
/* For a trial with a baseline. Instances of one template count as one kernel. */
bool finding_same_kernel(const struct subject *subject);

/* findings_check.c: its outputs. */
bool finding_unrepeatable(struct subject *subject);
bool finding_biased(struct subject *subject);
bool finding_other_inputs(struct subject *subject);

/* findings_build.c: how a trial was built. */
bool finding_debug(struct subject *subject);
bool finding_debug_baseline(struct subject *subject);
bool finding_no_change(struct subject *subject);
bool finding_unused_define(struct subject *subject);
bool finding_older_arch(struct subject *subject);
bool finding_module(struct subject *subject);

/* findings_code.c: its machine code. */
bool finding_fast_math(struct subject *subject);
bool finding_fma(struct subject *subject);
bool finding_fp64(struct subject *subject);
bool finding_spills(struct subject *subject);
bool finding_local_memory(struct subject *subject);
bool finding_no_shared(struct subject *subject);
bool finding_widths(struct subject *subject);
bool finding_readonly_loads(struct subject *subject);
bool finding_occupancy(struct subject *subject);
bool finding_other_code(struct subject *subject);

/* findings_time.c: its loading and running. */
bool finding_jit(struct subject *subject);
bool finding_jit_cache(struct subject *subject);
bool finding_lazy_loading(struct subject *subject);
bool finding_startup(struct subject *subject);
bool finding_transfers(struct subject *subject);
bool finding_launch_bound(struct subject *subject);
bool finding_graph(struct subject *subject);
bool finding_bandwidth(struct subject *subject);
bool finding_few_blocks(struct subject *subject);
bool finding_disturbed(struct subject *subject);
bool finding_two_modes(struct subject *subject);
bool finding_too_short(struct subject *subject);
bool finding_noisy(struct subject *subject);
