#include "analysis/stats.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { LEAST_FOR_MODES = 20 };

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

const double *stats_sorted(struct arena *arena, struct doubles samples) {
    double *sorted = (double *)arena_copy(arena, samples.items, samples.count * sizeof(double));
    qsort(sorted, samples.count, sizeof *sorted, ascending);
    return sorted;
}

static double quantile_of_sorted(const double *sorted, size_t count, double share) {
    double rank = fmin(fmax(share, 0), 1) * (double)(count - 1);
    size_t below = (size_t)rank, above = below + (below + 1 < count);
    return sorted[below] + (rank - (double)below) * (sorted[above] - sorted[below]);
}

double stats_quantile(struct doubles samples, double share) {
    if (!samples.count)
        return NAN;
    struct arena *arena = arena_create();
    double value = quantile_of_sorted(stats_sorted(arena, samples), samples.count, share);
    arena_destroy(arena);
    return value;
}

double stats_median(struct doubles samples) {
    return stats_quantile(samples, 0.5);
}

double stats_trimmed_mean(struct doubles samples) {
    assert(samples.count > 0);
    struct arena *arena = arena_create();
    const double *sorted = stats_sorted(arena, samples);
    size_t outer = samples.count / 10;
    double sum = 0;
    for (size_t i = outer; i < samples.count - outer; i++)
        sum += sorted[i];
    arena_destroy(arena);
    return sum / (double)(samples.count - 2 * outer);
}

/* Student's t for a two-sided 95%. */
static double critical_t(size_t freedom) {
    static const double few[] = {12.71, 4.30, 3.18, 2.78, 2.57};
    return freedom <= COUNT_OF(few) ? few[freedom - 1] : 1.96 + 2.9 / (double)freedom;
}

struct spread {
    double mean, deviation;
    double inflation; /* of the median's variance, by the likeness of neighbours */
};

/* The outer tenth on each side is moved in, so that an outlier decides nothing. */
static double tamed(double sample, const double *sorted, size_t count) {
    return fmin(fmax(sample, sorted[count / 10]), sorted[count - 1 - count / 10]);
}

static struct spread spread_of(struct doubles samples, const double *sorted) {
    double count = (double)samples.count;
    double mean = 0, squares = 0, neighbours = 0, before = 0;
    FOR_EACH (sample, samples)
        mean += tamed(*sample, sorted, samples.count) / count;
    FOR_EACH (sample, samples) {
        double distance = tamed(*sample, sorted, samples.count) - mean;
        squares += distance * distance;
        neighbours += distance * before;
        before = distance;
    }
    double likeness = squares > 0 ? neighbours / squares : 0;
    /* A short series understates it, by about this much. */
    likeness = fmin(fmax(likeness + (1 + 3 * likeness) / count, 0), 0.95);
    return (struct spread){.mean = mean,
                           .deviation = sqrt(squares / (count - 1)),
                           .inflation = fmin((1 + likeness) / (1 - likeness), fmax(1, count / 3))};
}

/* The interval runs between two ranks. 0.98 / sqrt(n) would give 95% once; but sampling stops at
 * the first look that seems precise, which favours intervals that came out too narrow. */
static struct estimate median_interval(struct doubles samples, double least) {
    struct estimate estimate = {
        .ns = stats_median(samples), .ci_ns = {NAN, NAN}, .samples_ns = samples};
    if (samples.count < 2)
        return estimate;
    struct arena *arena = arena_create();
    const double *sorted = stats_sorted(arena, samples);
    struct spread spread = spread_of(samples, sorted);
    double reach = 1.1 * sqrt(spread.inflation / (double)samples.count);
    /* The ranks run out when few samples count, and then their spread has to speak. */
    if (reach > 0.5)
        least = fmax(least, critical_t(samples.count - 1) * spread.deviation * reach);
    estimate.ci_ns[0] =
        fmin(quantile_of_sorted(sorted, samples.count, 0.5 - reach), estimate.ns - least);
    estimate.ci_ns[1] =
        fmax(quantile_of_sorted(sorted, samples.count, 0.5 + reach), estimate.ns + least);
    arena_destroy(arena);
    return estimate;
}

struct estimate stats_estimate(struct doubles samples, double step) {
    struct estimate estimate = median_interval(samples, step);
    estimate.ci_ns[0] = estimate.ci_ns[0] < 0 ? 0 : floor(estimate.ci_ns[0]);
    estimate.ci_ns[1] = ceil(estimate.ci_ns[1]);
    return estimate;
}

/* The split that leaves the least variance within the two groups. Returns the lower one's size, and
 * how many of those deviations lie between their means. */
static size_t best_split(const double *sorted, size_t count, struct spread spread,
                         double *separation) {
    double all = (double)count, below = 0, between = 0, distance = 0;
    size_t split = count / 2;
    for (size_t size = 1; 5 * size <= 4 * count; size++) {
        below += tamed(sorted[size - 1], sorted, count) - spread.mean;
        double sizes = (double)size * (all - (double)size);
        if (5 * size < count || below * below / sizes <= between)
            continue;
        between = below * below / sizes;
        distance = -below * all / sizes;
        split = size;
    }
    double within = spread.deviation * spread.deviation * (all - 1) / all - between;
    *separation = within > 0 ? distance / sqrt(within) : INFINITY;
    return split;
}

bool stats_modes(struct doubles samples, double least_gap, struct modes *modes) {
    if (samples.count < LEAST_FOR_MODES)
        return false;
    struct arena *arena = arena_create();
    const double *sorted = stats_sorted(arena, samples);
    struct spread spread = spread_of(samples, sorted);
    double count = (double)samples.count, separation;
    size_t split = best_split(sorted, samples.count, spread, &separation);
    *modes = (struct modes){.low = quantile_of_sorted(sorted, split, 0.5),
                            .high = quantile_of_sorted(sorted + split, samples.count - split, 0.5),
                            .low_share = (double)split / count,
                            .mean = spread.mean,
                            .reach = critical_t(samples.count - 1) * spread.deviation *
                                     sqrt(spread.inflation / count)};
    arena_destroy(arena);
    /* Cut in two, one hump gives a separation of 3 to 4, and more by luck when samples are few. */
    return separation > 4 + 14 / sqrt(count) && modes->high - modes->low > least_gap;
}

struct doubles stats_log_ratios(struct arena *arena, struct doubles samples,
                                struct doubles baseline) {
    size_t count = samples.count < baseline.count ? samples.count : baseline.count;
    struct doubles logs = {.items = NEW_ARRAY(arena, double, count), .count = count};
    for (size_t i = 0; i < count; i++)
        logs.items[i] = log(samples.items[i] / baseline.items[i]);
    return logs;
}

/* Pairing by round cancels drift. */
struct ratio stats_ratio(struct doubles samples, struct doubles baseline, double step) {
    struct arena *arena = arena_create();
    struct doubles logs = stats_log_ratios(arena, samples, baseline);
    samples.count = baseline.count = logs.count;
    double own_ns = stats_median(samples), base_ns = stats_median(baseline);
    struct estimate middle = median_interval(logs, log1p(step / fmin(own_ns, base_ns)));
    arena_destroy(arena);
    return (struct ratio){.value = exp(middle.ns),
                          .ci = {exp(middle.ci_ns[0]), exp(middle.ci_ns[1])},
                          .difference_ns = own_ns - base_ns};
}
