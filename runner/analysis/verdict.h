/* What a ratio means, and when there are samples enough. */
#pragma once

#include "analysis/stats.h"
#include "model/trial.h"

/* Event times gather on levels about 0.2 µs apart, and two copies of one kernel can settle on
 * different levels with narrow intervals. So a smaller difference than this is never a verdict. */
#define RESOLUTION_NS 300.0

enum verdict verdict_of(const struct ratio *ratio, double threshold, double step_ns);

/* Two groups of samples that are no further apart than this may be the timer's doing. */
double verdict_least_gap_ns(double step_ns);

/* One trial's samples so far. */
struct progress {
    struct doubles samples, baseline; /* the baseline's are empty when it has none */
    double step_ns;
    double spent_ns; /* on it or on its baseline, whichever is more */
};

/* Whether verdict_may_stop could say yes, which is far cheaper to ask. */
bool verdict_is_due(size_t rounds, double spent_ns, const struct measure *measure);
/* For a trial that is due. */
bool verdict_may_stop(const struct progress *progress, const struct measure *measure,
                      enum stopped *stopped);

/* A steady baseline adds nothing to a ratio's noise, so while a few noisy trials go on it runs only
 * once in this many rounds, and they are paired with its latest sample. */
enum { STEADY_PERIOD = 8 };
bool verdict_is_steady(struct doubles samples, double step_ns, const struct measure *measure);
