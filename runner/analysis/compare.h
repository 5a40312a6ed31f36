/* Two runs side by side. A run's interval says nothing about the next process, so a change counts
 * only when the two intervals lie apart by more than runs of that kind are known to vary. */
#pragma once

#include "model/results.h"

/* A repeated measurement of one trial in both runs. Single samples have none. */
struct time_change {
    const char *figure; /* "run", "startup init", ... */
    double before_ns, after_ns, ratio;
    enum verdict verdict;
    const char *unjudged; /* why there is no verdict, or NULL */
    bool decides;         /* it is the run, or what the experiment's metric names */
};

struct match {
    const struct result *before, *after; /* one is NULL for a trial that only one run has */
    LIST(struct time_change) changes;
    bool newly_fails, other_code;
};

/* Something other than a time that differed. */
struct difference {
    const char *name;
    const char *before, *after; /* in the first trial that it differed for */
    const char *trial;          /* that trial, or NULL when all differ in just this way */
    size_t trials;
};

struct comparison {
    const struct results *before, *after;
    LIST(struct difference) differences;
    size_t causes;              /* the most independent changes that any one trial saw */
    LIST(struct match) matches; /* in the later run's order, then what only the earlier has */
    size_t matched, judged;     /* trials in both runs, and those with a verdict that decides */
    size_t lost_times;          /* trials that were timed, and now were skipped or only compiled */
};

struct comparison compare_runs(struct arena *arena, const struct results *before,
                               const struct results *after);

bool compare_moved(const struct time_change *change);
/* Whether the trial newly fails, or a figure that decides is slower by more than `limit`, a
 * fraction. */
bool compare_regressed(const struct match *match, double limit);
