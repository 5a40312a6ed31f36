/* The stopping rule and its intervals, run on seeded noise whose truth is known. */
#include "support.h"

#include "analysis/verdict.h"
#include "base/hash.h"
#include "plan/measure_reader.h"

enum { RUNS = 400, MOST_ROUNDS = 640 };
#define SLOW_MODE 1.07

struct world {
    double base_ns, ratio;
    double noise;             /* of each sample, as a share */
    double drift, likeness;   /* of what both trials share, and its autocorrelation by round */
    double step_ns, outliers; /* the share of samples that take three times as long */
    double extra_noise;       /* in the trial's samples and not the baseline's */
    double slow_share;        /* of the trial's samples, which take SLOW_MODE times as long */
    bool baseline_is_split;   /* the baseline has those samples, and not the trial */
};

struct tally {
    double ratio_covered, median_covered, verdicts[4], stops[4]; /* shares of the runs */
    double rounds;                                               /* on average */
};

static uint64_t seed;

static double uniform(void) {
    return ((double)(random_next(&seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(void) {
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static double draw(const struct world *world, double ns) {
    ns *= exp(world->noise * normal());
    ns *= uniform() < world->outliers ? 3 : 1;
    return floor(ns / world->step_ns + uniform()) * world->step_ns;
}

/* What the slow samples multiply the true median by: it lies off the centre of the larger group. */
static double median_shift(const struct world *world, double noise) {
    double larger = fmax(world->slow_share, 1 - world->slow_share), deviations = 0;
    while (larger * erfc(-deviations / M_SQRT2) < 1)
        deviations += 0.001;
    double offset = exp(deviations * noise);
    return world->slow_share > 0.5 ? SLOW_MODE / offset : offset;
}

static void run_once(const struct world *world, struct tally *tally) {
    static double own[MOST_ROUNDS], base[MOST_ROUNDS], taken[MOST_ROUNDS];
    struct doubles base_taken = {taken};
    bool steady = false;
    struct progress progress = {{own}, {base}, world->step_ns};
    enum stopped stopped;
    double level = normal();
    for (size_t rounds = 1;; rounds++) {
        level = world->likeness * level + sqrt(1 - world->likeness * world->likeness) * normal();
        double ns = world->base_ns * exp(world->drift * level);
        double modes[2] = {1, 1};
        if (world->slow_share > 0 && uniform() < world->slow_share)
            modes[world->baseline_is_split] = SLOW_MODE;
        if (!steady || (rounds - 1) % STEADY_PERIOD == 0)
            taken[base_taken.count++] = draw(world, ns * modes[1]);
        base[rounds - 1] = taken[base_taken.count - 1];
        own[rounds - 1] =
            draw(world, ns * modes[0] * world->ratio * exp(world->extra_noise * normal()));
        if (verdict_is_due(rounds, 0, &measure_defaults))
            steady = verdict_is_steady(base_taken, world->step_ns, &measure_defaults);
        progress.samples.count = progress.baseline.count = rounds;
        progress.spent_ns = rounds == MOST_ROUNDS ? INFINITY : 0;
        if (verdict_is_due(rounds, progress.spent_ns, &measure_defaults) &&
            verdict_may_stop(&progress, &measure_defaults, &stopped))
            break;
    }
    struct ratio ratio = stats_ratio(progress.samples, progress.baseline, world->step_ns);
    struct estimate median = stats_estimate(progress.samples, world->step_ns);
    double shift = median_shift(world, M_SQRT2 * world->noise),
           true_ratio = world->ratio * (world->baseline_is_split ? 1 / shift : shift);
    double true_ns = world->base_ns * world->ratio *
                     (world->baseline_is_split ? 1 : median_shift(world, world->noise));
    tally->stops[stopped] += 1.0 / RUNS;
    tally->rounds += (double)progress.samples.count / RUNS;
    tally->ratio_covered += (ratio.ci[0] <= true_ratio && true_ratio <= ratio.ci[1]) / (double)RUNS;
    tally->median_covered +=
        (median.ci_ns[0] <= true_ns && true_ns <= median.ci_ns[1]) / (double)RUNS;
    tally->verdicts[verdict_of(&ratio, measure_defaults.threshold, world->step_ns)] += 1.0 / RUNS;
}

static struct tally simulate(struct world world) {
    struct tally tally = {0};
    seed = 0;
    for (int run = 0; run < RUNS; run++)
        run_once(&world, &tally);
    print_message(
        "ratio covered %.3f, median covered %.3f, same %.3f, slower %.3f, two modes %.3f, "
        "%.0f rounds\n",
        tally.ratio_covered, tally.median_covered, tally.verdicts[VERDICT_SAME],
        tally.verdicts[VERDICT_SLOWER], tally.stops[STOPPED_TWO_MODES], tally.rounds);
    return tally;
}

static void assert_equal_work_is_never_told_apart(struct tally tally) {
    assert_true(tally.ratio_covered >= 0.93);
    assert_true(tally.verdicts[VERDICT_FASTER] + tally.verdicts[VERDICT_SLOWER] == 0);
    assert_true(tally.stops[STOPPED_TWO_MODES] <= 0.01);
}

static void intervals_cover_under_plain_noise_and_outliers(UNUSED_STATE) {
    static const double noises[] = {0.002, 0.01, 0.03};
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        struct tally tally =
            simulate((struct world){1e5, 1, noises[i], .step_ns = 1, .outliers = 0.02});
        assert_equal_work_is_never_told_apart(tally);
        assert_true(tally.median_covered >= 0.93);
        assert_true(tally.verdicts[VERDICT_SAME] > 0.95);
    }
}

static void intervals_cover_under_drift(UNUSED_STATE) {
    struct tally tally = simulate((struct world){1e5, 1, 0.005, 0.03, 0.8, 1});
    assert_equal_work_is_never_told_apart(tally);
    assert_true(tally.median_covered >= 0.88);
}

static void intervals_cover_with_quantised_samples(UNUSED_STATE) {
    assert_equal_work_is_never_told_apart(simulate((struct world){4500, 1, 0.01, .step_ns = 1024}));
    assert_equal_work_is_never_told_apart(simulate((struct world){810, 1, 0.01, .step_ns = 32}));
    struct tally tally = simulate((struct world){4500, 1.1, 0.01, .step_ns = 1024});
    assert_true(tally.ratio_covered >= 0.93 && tally.median_covered >= 0.93);
    assert_true(tally.verdicts[VERDICT_SLOWER] == 0); /* the difference is under the step */
}

static void five_percent_more_is_found_under_drift(UNUSED_STATE) {
    struct tally tally = simulate((struct world){1e5, 1.05, 0.01, 0.03, 0.8, 32, 0.02});
    assert_true(tally.ratio_covered >= 0.93);
    assert_true(tally.verdicts[VERDICT_SLOWER] > 0.995);
}

static void intervals_cover_beside_a_baseline_that_rests(UNUSED_STATE) {
    static const double drifts[] = {0, 0.002, 0.01};
    for (size_t i = 0; i < COUNT_OF(drifts); i++)
        assert_equal_work_is_never_told_apart(
            simulate((struct world){1e5, 1, 0.001, drifts[i], 0.98, 32, 0.02, 0.03}));
}

static void two_even_modes_end_early_and_keep_their_wide_interval(UNUSED_STATE) {
    static const double shares[] = {0.45, 0.55};
    for (size_t i = 0; i < 2 * COUNT_OF(shares); i++) {
        struct tally tally = simulate((struct world){
            2e5, 1, 0.005, .step_ns = 32, .slow_share = shares[i / 2], .baseline_is_split = i % 2});
        assert_true(tally.ratio_covered >= 0.93 && tally.median_covered >= 0.93);
        assert_true(tally.stops[STOPPED_TWO_MODES] > 0.5 && tally.rounds < 100);
        assert_true(tally.verdicts[VERDICT_UNCLEAR] > 0.5);
    }
}

static void uneven_modes_still_give_a_precise_median(UNUSED_STATE) {
    struct tally tally = simulate((struct world){2e5, 1, 0.005, .step_ns = 32, .slow_share = 0.25});
    assert_true(tally.ratio_covered >= 0.93 && tally.stops[STOPPED_PRECISE] > 0.95);
}

static double two_humps(void) {
    return (uniform() < 0.4 ? 0 : 10) + normal() + (uniform() < 0.02 ? 300 : 0);
}

static double long_tail(void) {
    return -log(uniform());
}

static double share_with_modes(double (*noise)(void), size_t count) {
    double samples[MOST_ROUNDS], found = 0;
    struct modes modes;
    for (int run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < count; i++)
            samples[i] = noise();
        found += stats_modes((struct doubles){samples, count}, 0, &modes);
    }
    print_message("modes in %.3f of runs of %zu\n", found / RUNS, count);
    return found / RUNS;
}

static void one_hump_is_rarely_taken_for_two_and_two_are_seen(UNUSED_STATE) {
    for (size_t count = 20; count <= 320; count *= 2) {
        assert_true(share_with_modes(normal, count) <= 0.01);
        assert_true(share_with_modes(uniform, count) <= 0.03);
        assert_true(share_with_modes(long_tail, count) <= 0.03);
        assert_true(share_with_modes(two_humps, count) >= 0.9);
    }
}

static void verdicts_need_the_whole_interval(UNUSED_STATE) {
    assert_int_equal(verdict_of(&(struct ratio){1, {0.99, 1.019}, 0}, 0.02, 32), VERDICT_SAME);
    assert_int_equal(verdict_of(&(struct ratio){1.02, {1.01, 1.03}, 1e4}, 0.02, 32),
                     VERDICT_UNCLEAR);
    assert_int_equal(verdict_of(&(struct ratio){0.9, {0.8, 0.97}, -1e4}, 0.02, 32), VERDICT_FASTER);
    assert_int_equal(verdict_of(&(struct ratio){1.1, {1.05, 1.15}, 96}, 0.02, 32), VERDICT_UNCLEAR);
    assert_int_equal(verdict_of(&(struct ratio){2, {NAN, NAN}, 1e4}, 0.02, 32), VERDICT_UNCLEAR);
}

static void equal_kernels_on_two_levels_of_the_timer_are_not_told_apart(UNUSED_STATE) {
    assert_int_equal(verdict_of(&(struct ratio){0.86, {0.84, 0.88}, -224}, 0.02, 32),
                     VERDICT_UNCLEAR);
    assert_int_equal(verdict_of(&(struct ratio){0.78, {0.76, 0.80}, -352}, 0.02, 32),
                     VERDICT_FASTER);
}

static void identical_samples_still_have_the_timers_step(UNUSED_STATE) {
    double samples[] = {4096, 4096, 4096, 4096, 4096, 4096, 4096, 4096, 4096, 4096};
    struct estimate estimate = stats_estimate((struct doubles){samples, COUNT_OF(samples)}, 1024);
    assert_true(estimate.ci_ns[0] == 3072 && estimate.ci_ns[1] == 5120);
    assert_true(isnan(stats_estimate((struct doubles){samples, 1}, 1).ci_ns[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(intervals_cover_under_plain_noise_and_outliers),
        TEST(intervals_cover_under_drift),
        TEST(intervals_cover_with_quantised_samples),
        TEST(five_percent_more_is_found_under_drift),
        TEST(intervals_cover_beside_a_baseline_that_rests),
        TEST(two_even_modes_end_early_and_keep_their_wide_interval),
        TEST(uneven_modes_still_give_a_precise_median),
        TEST(one_hump_is_rarely_taken_for_two_and_two_are_seen),
        TEST(verdicts_need_the_whole_interval),
        TEST(equal_kernels_on_two_levels_of_the_timer_are_not_told_apart),
        TEST(identical_samples_still_have_the_timers_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
