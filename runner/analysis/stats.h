/* Estimates with 95% intervals, for samples that have outliers, drift and a coarse step. */
#pragma once

#include "model/results.h"

/* A copy in ascending order. */
const double *stats_sorted(struct arena *arena, struct doubles samples);
/* Linear between ranks; NaN for no samples. */
double stats_quantile(struct doubles samples, double share);
double stats_median(struct doubles samples);
/* Of the samples, of which there are some, with the outer tenth on each side left out. */
double stats_trimmed_mean(struct doubles samples);

/* The median of samples that are in the order taken. Neighbours that resemble each other count as
 * fewer samples, and no interval reaches less than `step` to either side. One sample has none. */
struct estimate stats_estimate(struct doubles samples, double step);

/* Samples that fall in two tight groups, each with a fifth of them or more. */
struct modes {
    double low, high; /* each group's median */
    double low_share;
    double mean, reach; /* of all samples but outliers, and its interval to either side */
};

/* False when the samples are too few or show no such groups more than `least_gap` apart. */
bool stats_modes(struct doubles samples, double least_gap, struct modes *modes);

/* The logarithm of each round's ratio; the longer list's rest is unused. */
struct doubles stats_log_ratios(struct arena *arena, struct doubles samples,
                                struct doubles baseline);

struct ratio {
    double value, ci[2];
    double difference_ns; /* between the two medians */
};

/* `samples[i]` and `baseline[i]` were taken in the same round; the longer list's rest is unused. */
struct ratio stats_ratio(struct doubles samples, struct doubles baseline, double step);
