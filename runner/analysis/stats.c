#include "analysis/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double *sorted_copy(struct arena *arena, struct doubles samples) {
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
    double value = quantile_of_sorted(sorted_copy(arena, samples), samples.count, share);
    arena_destroy(arena);
    return value;
}

double stats_median(struct doubles samples) {
    return stats_quantile(samples, 0.5);
}

/* Student's t for a two-sided 97.5%. Sampling stops at the first look that seems precise, which
 * favours intervals that came out too narrow; the margin brings them back to 95%. */
static double critical_t(size_t freedom) {
    static const double few[] = {25.45, 6.21, 4.18, 3.50, 3.16, 2.97, 2.84, 2.75};
    double many = (double)freedom;
    return freedom <= COUNT_OF(few) ? few[freedom - 1] : 2.241 + 3.38 / many + 5.5 / (many * many);
}

/* The samples, with the outer fifth on each side moved in to the nearest that is left. */
struct winsorised {
    double *values;
    size_t count, kept;
    double trimmed_mean, variance;
    double inflation; /* of the mean's variance, by the likeness of neighbours */
};

static struct winsorised winsorise(struct arena *arena, struct doubles samples) {
    size_t count = samples.count, cut = count / 5;
    const double *sorted = sorted_copy(arena, samples);
    struct winsorised out = {NEW_ARRAY(arena, double, count), count, count - 2 * cut};
    double mean = 0, neighbours = 0;
    for (size_t i = 0; i < count; i++) {
        out.values[i] = fmin(fmax(samples.items[i], sorted[cut]), sorted[count - 1 - cut]);
        mean += out.values[i] / (double)count;
        out.trimmed_mean += i >= cut && i < count - cut ? sorted[i] / (double)out.kept : 0;
    }
    for (size_t i = 0; i < count; i++) {
        out.variance += (out.values[i] - mean) * (out.values[i] - mean);
        neighbours += i ? (out.values[i] - mean) * (out.values[i - 1] - mean) : 0;
    }
    double likeness = out.variance > 0 ? neighbours / out.variance : 0;
    /* A short series understates it, by about this much. */
    likeness = fmin(fmax(likeness + (1 + 3 * likeness) / (double)count, 0), 0.95);
    out.inflation = fmin((1 + likeness) / (1 - likeness), (double)count / 2);
    out.variance /= (double)count - 1;
    return out;
}

struct estimate stats_estimate(struct doubles samples, double step) {
    struct estimate estimate = {stats_median(samples), {NAN, NAN}, samples};
    if (samples.count < 2)
        return estimate;
    struct arena *arena = arena_create();
    const double *sorted = sorted_copy(arena, samples);
    struct winsorised spread = winsorise(arena, samples);
    double count = (double)samples.count, reach = 1.1 * sqrt(spread.inflation / count);
    /* The ranks run out when few samples count, and then the spread has to speak. */
    double least = reach > 0.4 ? critical_t(spread.kept - 1) * sqrt(spread.variance) * reach : 0;
    least = fmax(least, step);
    estimate.ci_ns[0] =
        fmax(0, fmin(quantile_of_sorted(sorted, samples.count, 0.5 - reach), estimate.ns - least));
    estimate.ci_ns[1] =
        fmax(quantile_of_sorted(sorted, samples.count, 0.5 + reach), estimate.ns + least);
    arena_destroy(arena);
    return estimate;
}

/* Pairing by round cancels drift. The trimmed mean of the log ratios (Yuen's interval) ignores
 * outliers, and unlike a median it still moves when the samples are quantised. */
struct ratio stats_ratio(struct doubles samples, struct doubles baseline, double step) {
    size_t count = samples.count < baseline.count ? samples.count : baseline.count;
    struct ratio ratio = {NAN, {NAN, NAN}, NAN};
    if (!count)
        return ratio;
    struct arena *arena = arena_create();
    struct doubles logs = {NEW_ARRAY(arena, double, count), count};
    for (size_t i = 0; i < count; i++)
        logs.items[i] = log(samples.items[i] / baseline.items[i]);
    samples.count = baseline.count = count;
    double own_ns = stats_median(samples), base_ns = stats_median(baseline);
    struct winsorised spread = winsorise(arena, logs);
    ratio.value = exp(spread.trimmed_mean);
    ratio.difference_ns = own_ns - base_ns;
    if (count > 1) {
        double error = sqrt(spread.variance * (double)count) / (double)spread.kept;
        double reach =
            fmax(critical_t(spread.kept - 1) * error, log1p(step / fmin(own_ns, base_ns)));
        ratio.ci[0] = ratio.value * exp(-reach);
        ratio.ci[1] = ratio.value * exp(reach);
    }
    arena_destroy(arena);
    return ratio;
}
