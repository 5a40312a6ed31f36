#include "analysis/variation.h"

#include <math.h>

/* These are half-widths of 95% intervals, and add as independent errors do. */

/* What the timer adds, or leaves of its offset, is the same for every trial of a run. */
static const double common_ns[] = {
    [TIMER_GATED_EVENTS] = 90, [TIMER_EVENTS] = 1000, [TIMER_HOST] = 1000};
/* Where its buffers and its code happen to lie. */
static const double placement_share = 0.002, placement_ns = 25;
/* How quick the host is at launching, of which a step costs no more than this. */
static const double launching_share = 0.05, most_launch_ns = 10e3;

static double own_ns(struct timing timing) {
    double launching_ns =
        timing.timer == TIMER_HOST ? fmin(timing.submit_ns, timing.steps * most_launch_ns) : 0;
    return hypot(hypot(placement_ns, placement_share * timing.ns), launching_share * launching_ns);
}

struct estimate variation_widen_time(struct estimate estimate, struct timing timing) {
    double reach = hypot(common_ns[timing.timer], own_ns(timing));
    double low = floor(estimate.ns - hypot(estimate.ns - estimate.ci_ns[0], reach));
    estimate.ci_ns[0] = low < 0 ? 0 : low;
    estimate.ci_ns[1] = ceil(estimate.ns + hypot(estimate.ci_ns[1] - estimate.ns, reach));
    return estimate;
}

/* The common error cancels as far as the two times are alike. */
struct ratio variation_widen_ratio(struct ratio ratio, struct timing own, struct timing baseline) {
    double reach = hypot(common_ns[own.timer] * (1 / own.ns - 1 / baseline.ns),
                         hypot(own_ns(own) / own.ns, own_ns(baseline) / baseline.ns));
    ratio.ci[0] = ratio.value / exp(hypot(log(ratio.value / ratio.ci[0]), reach));
    ratio.ci[1] = ratio.value * exp(hypot(log(ratio.ci[1] / ratio.value), reach));
    return ratio;
}
