#include "judge/tolerance.h"

enum {
    LEAST_IN_CLUSTER = 8,
    /* Empty binades between two clusters of sizes. Without a measure of noise, small elements might
     * be what rounding left of large ones, so they stand apart only beyond a float's 24 bits. */
    GAP = 6,
    GAP_WITHOUT_NOISE = 26,
    LEAN_DEVIATIONS = 5,
};

/* A wide type's last place is far below its tolerance. A 16-bit type's is not, and a constant that
 * is rounded to one leans by up to half of that place. Eight-bit floats may differ by one place. */
static const struct tolerance by_type[] = {
    [SCALAR_UNKNOWN] = {.least_ulp = 1, .least_noises = 1}, /* integers */
    [SCALAR_F16] = {.rtol = 2e-2,
                    .epsilon = 0x1p-10,
                    .least_ulp = 0x1p-24,
                    .most_noises = 2,
                    .least_noises = 1,
                    .lean_value = 0x1p-10 * 0.6},
    [SCALAR_BF16] = {.rtol = 2e-2,
                     .epsilon = 0x1p-7,
                     .least_ulp = 0x1p-133,
                     .most_noises = 2,
                     .least_noises = 1,
                     .lean_value = 0x1p-7 * 0.6},
    [SCALAR_E4M3] = {.rtol = 0x1p-3,
                     .epsilon = 0x1p-3,
                     .least_ulp = 0x1p-9,
                     .most_noises = 1,
                     .least_noises = 1,
                     .lean_value = 0x1p-3 * 0.25},
    [SCALAR_E5M2] = {.rtol = 0x1p-2,
                     .epsilon = 0x1p-2,
                     .least_ulp = 0x1p-16,
                     .most_noises = 1,
                     .least_noises = 1,
                     .lean_value = 0x1p-2 * 0.25},
    [SCALAR_F32] = {.rtol = 1e-4,
                    .epsilon = 0x1p-23,
                    .least_ulp = 0x1p-149,
                    .most_noises = 16,
                    .least_noises = 3,
                    .lean_size = 2e-5,
                    .lean_value = 0x1p-23 * 2,
                    .lean_noise = 1},
    [SCALAR_F64] = {.rtol = 1e-9,
                    .epsilon = 0x1p-52,
                    .least_ulp = 0x1p-1074,
                    .most_noises = 16,
                    .least_noises = 3,
                    .lean_size = 2e-10,
                    .lean_value = 0x1p-52 * 2,
                    .lean_noise = 1},
};

static double binade_start(size_t binade) {
    return ldexp(1, (int)binade - 1023);
}

/* Of the finite counts below `end`, zeros left out. */
static uint64_t total_below(const unsigned long long *counts, size_t end) {
    uint64_t total = 0;
    for (size_t binade = 1; binade < end && binade < BINADES - 1; binade++)
        total += counts[binade];
    return total;
}

/* To within a factor of the root of 2; or 0. */
static double median_below(const unsigned long long *counts, size_t end) {
    uint64_t total = total_below(counts, end), seen = 0;
    size_t binade = 0;
    while (2 * seen < total)
        seen += counts[++binade];
    return total ? M_SQRT2 * binade_start(binade) : 0;
}

/* The binade that ends the highest gap with enough elements below it; or 0. */
static size_t find_split(const unsigned long long *sizes, size_t gap) {
    uint64_t total = total_below(sizes, BINADES), below = 0;
    size_t split = 0;
    for (size_t binade = 1, last = 0; binade < BINADES - 1; binade++) {
        if (!sizes[binade])
            continue;
        if (below && binade - last > gap && (below >= LEAST_IN_CLUSTER || 8 * below >= total))
            split = binade;
        below += sizes[binade];
        last = binade;
    }
    return split;
}

/* Four medians are above the root mean square of ordinary data, which so keeps that as its scale.
 * A median ignores outliers, and masks that are the majority lie above the split. */
void tolerance_calibrate(struct calibration *calibration, const struct census *census) {
    double usual = 4 * median_below(census->sizes, BINADES);
    calibration->typical_noise = median_below(census->noises, BINADES);
    size_t split =
        find_split(census->sizes, calibration->typical_noise > 0 ? GAP : GAP_WITHOUT_NOISE);
    calibration->has_scales = true;
    calibration->scale = usual > 0 ? fmin(usual, calibration->rms) : calibration->rms;
    calibration->split = split ? binade_start(split) : 0;
    calibration->small_scale = fmin(4 * median_below(census->sizes, split), calibration->scale);
}

/* Two types can agree only as closely as the coarser allows. */
static struct tolerance coarser(enum scalar_type a, enum scalar_type b) {
    const struct tolerance *first = &by_type[scalar_is_float(a) ? a : SCALAR_UNKNOWN];
    const struct tolerance *second = &by_type[scalar_is_float(b) ? b : SCALAR_UNKNOWN];
    return first->epsilon > second->epsilon ? *first : *second;
}

struct tolerance tolerance_of(const struct calibration *calibration, enum scalar_type got,
                              enum scalar_type expected, const struct check_rule *rule,
                              bool is_signed) {
    struct tolerance made = coarser(got, expected);
    /* Integers stay exact beside floating-point buffers, unless `atol` says otherwise. */
    bool is_float = made.epsilon > 0;
    made.rtol = is_float && !isnan(rule->rtol) ? rule->rtol : made.rtol;
    made.rms = calibration->rms;
    made.atol = !isnan(rule->atol) ? rule->atol : isfinite(made.rms) ? made.rtol * made.rms : 0;
    made.adapts = is_float && calibration->has_scales && isnan(rule->rtol) && isnan(rule->atol);
    made.split = calibration->split;
    made.small_scale = calibration->small_scale;
    made.scale = calibration->scale;
    made.sentinel = calibration->sentinel;
    made.typical_noise = is_float ? calibration->typical_noise : 0;
    /* Signed numbers cancel, which nobody asked the kernel to cope with. */
    made.least_noises = is_signed ? made.least_noises : 0;
    return made;
}

bool tolerance_find_bias(const struct tally *found, struct bias *bias) {
    static const enum bias_of kinds[] = {[LEAN_UP] = BIAS_OF_VALUE,
                                         [LEAN_OUTWARD] = BIAS_OF_MAGNITUDE,
                                         [LEAN_ALONG_UPDATE] = BIAS_OF_UPDATE};
    int most = LEAN_UP;
    for (int way = LEAN_OUTWARD; way < LEANS; way++)
        most = fabs(found->lean[way]) > 1.1 * fabs(found->lean[most]) ? way : most;
    double lean = found->lean[most];
    bool is_update = most == LEAN_ALONG_UPDATE || found->lean_updates < found->lean_values / 8;
    if (is_update && fabs(found->lean[LEAN_ALONG_UPDATE]) > 0.9 * fabs(lean))
        lean = found->lean[most = LEAN_ALONG_UPDATE];
    bias->of = kinds[most];
    bias->share = lean / (most == LEAN_ALONG_UPDATE ? found->lean_updates : found->lean_values);
    return fabs(lean) > fmax(found->lean_rounding, LEAN_DEVIATIONS * sqrt(found->lean_squares));
}
