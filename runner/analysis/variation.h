/* What differs between two processes that time the same thing, which no number of samples in one of
 * them shows. These widen an interval so that it holds for the next run too. */
#pragma once

#include "analysis/stats.h"

/* A time, and what it is made of. */
struct timing {
    enum timer timer;
    double ns;
    double submit_ns, steps; /* for the host's timer */
};

struct estimate variation_widen_time(struct estimate estimate, struct timing timing);
struct ratio variation_widen_ratio(struct ratio ratio, struct timing own, struct timing baseline);
