/* What a ratio means, and when there are samples enough. */
#pragma once

#include "analysis/stats.h"
#include "model/plan.h"

/* Differences below this are within what the timer's offset and the code's address do. */
#define RESOLUTION_NS 150.0

enum verdict verdict_of(const struct ratio *ratio, double threshold, double step_ns);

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
