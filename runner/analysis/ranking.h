/* Which trials of a case did best, and which of a sweep's axes made the difference. */
#pragma once

#include "model/results.h"

/* The trials of one case, in plan order. */
struct trials {
    const struct result *items;
    size_t count;
};

struct ranked {
    const struct result *result;
    double score, ci[2]; /* lower is better; NaN when the trial is wrong, doubtful or untimed */
    size_t place;        /* from 1; 0 for a trial that is not both timed and known to be right */
    bool ties_best;      /* it cannot be told apart from place 1, which this includes */
};

/* What happens between trials that differ in one axis and nothing else. */
struct axis_effect {
    const char *name;
    double typical, largest; /* slowest over fastest: the median set's and the worst's; or NaN */
    size_t compiled_sets, sets_with_other_code;
};

struct ranking {
    struct trials in_plan_order;
    /* Best first, then the trials without a score in plan order. */
    LIST(struct ranked) trials;
    const struct ranked *best; /* NULL when no trial has a place */
    size_t ties;               /* with the best, itself left out */
    /* Times from several GPUs cannot be compared. Such trials are scored by their ratios to a
     * baseline that they share, and get no score if they share none. */
    bool spans_gpus;
    const char *baseline;          /* the case's only one, or NULL */
    LIST(struct axis_effect) axes; /* the largest effect first */
    size_t verdicts[VERDICT_SLOWER + 1];
    size_t failed, doubtful, distinct_codes;
};

struct rankings {
    LIST_FIELDS(struct ranking);
};

/* The trials of the case that starts at `first`. */
struct trials ranking_case(const struct results *results, size_t first);
struct ranking ranking_of(struct arena *arena, const struct results *results, struct trials trials);
struct rankings ranking_of_each_case(struct arena *arena, const struct results *results);

/* The start-up phase that a metric other than the run stands for. */
enum phase ranking_phase(enum metric metric);
/* The repeated measurement that `metric` judges. Its `ns` is NaN when there is none. */
struct estimate ranking_figure(const struct result *result, enum metric metric);
/* Whether its output was compared and found right beyond doubt, or is what the others were compared
 * with. */
bool ranking_is_right(const struct result *result);
/* The verdict to show: the same code launched in the same way does not run at another speed. */
enum verdict ranking_verdict(const struct versus *versus);
/* The environment that a trial ran in: its shard's, if it has one. */
const struct environment *ranking_environment(const struct results *results,
                                              const struct result *result);
