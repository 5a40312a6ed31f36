#include "analysis/verdict.h"

enum { LEAST_ROUNDS = 3, FIRST_LOOK = 10, RESOLUTION_LOOK = 40, LAST_LOOK = 5120 };

enum verdict verdict_of(const struct ratio *ratio, double threshold, double step_ns) {
    double high = 1 + threshold, low = 1 / high;
    if (ratio->ci[0] >= low && ratio->ci[1] <= high)
        return VERDICT_SAME;
    if (!(fabs(ratio->difference_ns) > fmax(step_ns, RESOLUTION_NS)))
        return VERDICT_UNCLEAR;
    return ratio->ci[0] > high  ? VERDICT_SLOWER
           : ratio->ci[1] < low ? VERDICT_FASTER
                                : VERDICT_UNCLEAR;
}

/* Looking only as the rounds double keeps the chances to stop by luck few. */
static bool is_look(size_t rounds) {
    size_t look = FIRST_LOOK;
    while (look < rounds)
        look *= 2;
    return look == rounds;
}

static bool is_out_of_time(size_t rounds, double spent_ns, const struct measure *measure) {
    return rounds >= LAST_LOOK || (rounds >= LEAST_ROUNDS && spent_ns >= measure->max_time_ns);
}

bool verdict_is_due(size_t rounds, double spent_ns, const struct measure *measure) {
    return is_look(rounds) || is_out_of_time(rounds, spent_ns, measure);
}

bool verdict_may_stop(const struct progress *progress, const struct measure *measure,
                      enum stopped *stopped) {
    size_t rounds = progress->samples.count;
    struct estimate own = stats_estimate(progress->samples, progress->step_ns);
    double reach = (own.ci_ns[1] - own.ci_ns[0]) / 2 / own.ns, shortest_ns = own.ns;
    if (progress->baseline.count) {
        struct ratio ratio = stats_ratio(progress->samples, progress->baseline, progress->step_ns);
        reach = fmax(reach, (ratio.ci[1] - ratio.ci[0]) / 2 / ratio.value);
        shortest_ns = fmin(own.ns, own.ns - ratio.difference_ns);
    }
    /* Kernels short enough to meet the resolution are cheap to sample, so they get more rounds. */
    bool resolved = rounds >= RESOLUTION_LOOK &&
                    reach * shortest_ns <= 1.01 * fmax(RESOLUTION_NS / 2, progress->step_ns);
    *stopped = rounds >= FIRST_LOOK && reach <= measure->precision ? STOPPED_PRECISE
               : resolved                                          ? STOPPED_RESOLUTION
                                                                   : STOPPED_MAX_TIME;
    return *stopped != STOPPED_MAX_TIME || is_out_of_time(rounds, progress->spent_ns, measure);
}

bool verdict_is_steady(struct doubles samples, double step_ns, const struct measure *measure) {
    double spread_ns = stats_quantile(samples, 0.9) - stats_quantile(samples, 0.1);
    return samples.count >= FIRST_LOOK &&
           fmax(spread_ns, step_ns) <= measure->precision / 2 * stats_median(samples);
}
