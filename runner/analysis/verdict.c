#include "analysis/verdict.h"

enum { LEAST_ROUNDS = 3, FIRST_LOOK = 10, RESOLUTION_LOOK = 40, MODES_LOOK = 80, LAST_LOOK = 5120 };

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

double verdict_least_gap_ns(double step_ns) {
    return fmax(RESOLUTION_NS, 1.5 * step_ns);
}

/* Between two groups of about the same size a median has no firm place. Sampling on until it falls
 * into one would take long, and end with a narrow interval about a time that nearly half of the
 * launches miss. So it is the mean that must be precise, and the median's interval stays wide. */
static bool is_known_as_two_modes(struct doubles values, double least_gap, double most_reach) {
    struct modes modes;
    return stats_modes(values, least_gap, &modes) && modes.reach <= most_reach;
}

bool verdict_may_stop(const struct progress *progress, const struct measure *measure,
                      enum stopped *stopped) {
    struct doubles samples = progress->samples;
    struct estimate own = stats_estimate(samples, progress->step_ns);
    double reach = (own.ci_ns[1] - own.ci_ns[0]) / 2 / own.ns, shortest_ns = own.ns;
    double precision = measure->precision, gap_ns = verdict_least_gap_ns(progress->step_ns);
    bool known = reach <= precision || is_known_as_two_modes(samples, gap_ns, precision * own.ns);
    if (progress->baseline.count) {
        struct arena *arena = arena_create();
        struct ratio ratio = stats_ratio(samples, progress->baseline, progress->step_ns);
        double ratio_reach = (ratio.ci[1] - ratio.ci[0]) / 2 / ratio.value;
        reach = fmax(reach, ratio_reach);
        shortest_ns = fmin(own.ns, own.ns - ratio.difference_ns);
        known =
            known && (ratio_reach <= precision ||
                      is_known_as_two_modes(stats_log_ratios(arena, samples, progress->baseline),
                                            log1p(gap_ns / shortest_ns), precision));
        arena_destroy(arena);
    }
    /* Kernels short enough to meet the resolution are cheap to sample, so they get more rounds. */
    bool resolved = samples.count >= RESOLUTION_LOOK &&
                    reach * shortest_ns <= 1.01 * fmax(RESOLUTION_NS / 2, progress->step_ns);
    *stopped = samples.count >= FIRST_LOOK && reach <= precision ? STOPPED_PRECISE
               : resolved                                        ? STOPPED_RESOLUTION
               : samples.count >= MODES_LOOK && known            ? STOPPED_TWO_MODES
                                                                 : STOPPED_MAX_TIME;
    return *stopped != STOPPED_MAX_TIME ||
           is_out_of_time(samples.count, progress->spent_ns, measure);
}

bool verdict_is_steady(struct doubles samples, double step_ns, const struct measure *measure) {
    double spread_ns = stats_quantile(samples, 0.9) - stats_quantile(samples, 0.1);
    return samples.count >= FIRST_LOOK &&
           fmax(spread_ns, step_ns) <= measure->precision / 2 * stats_median(samples);
}
