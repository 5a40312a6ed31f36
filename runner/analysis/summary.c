#include "analysis/summary.h"

#include <math.h>

#include "base/units.h"

static const char *const verbs[] = {[METRIC_RUN] = "runs",
                                    [METRIC_COMPILE] = "compiles",
                                    [METRIC_LOAD] = "loads",
                                    [METRIC_STARTUP] = "starts up"};

/* The trials that have a score come first. */
static size_t count_scored(const struct ranking *ranking) {
    size_t count = 0;
    FOR_EACH (trial, ranking->trials)
        count += isnan(trial->score) ? 0 : 1;
    return count;
}

static const char *time_of(struct arena *arena, const struct ranked *trial, enum metric metric) {
    return units_duration(arena, ranking_figure(trial->result, metric).ns);
}

static void say_untimed(struct text *out, const struct ranking *ranking) {
    size_t compiled = 0, with_code = 0;
    FOR_EACH (trial, ranking->trials) {
        compiled += trial->result->status == STATUS_COMPILED;
        with_code += trial->result->code != NULL;
    }
    if (compiled && with_code > 1 && ranking->distinct_codes == 1)
        text_printf(out, "Nothing was timed; %zu trials compile to the same machine code.",
                    with_code);
    else if (compiled && with_code > 1)
        text_printf(out, "Nothing was timed; %zu trials compile to %zu different machine codes.",
                    with_code, ranking->distinct_codes);
    else if (compiled)
        text_printf(out, "Nothing was timed; %zu trial%s compiled.", compiled,
                    units_plural((double)compiled));
    else
        text_add(out, "No trial gave a usable time.");
}

/* The slowest trial that has a place. */
static const struct ranked *last_placed(const struct ranking *ranking) {
    const struct ranked *last = ranking->best;
    FOR_EACH (trial, ranking->trials)
        last = trial->place ? trial : last;
    return last;
}

/* Among trials that tie, noise picks the first, so a baseline among them is the one to name. */
static const struct ranked *leader_of(const struct ranking *ranking) {
    FOR_EACH (trial, ranking->trials)
        if (trial->ties_best && trial->result->is_baseline && ranking->baseline)
            return trial;
    return ranking->best;
}

/* The table's own ratio where it has one, so that the two agree. */
static double slowdown(const struct ranked *slow, const struct ranked *fast) {
    const struct versus *versus = slow->result->versus;
    if (versus && text_equal(versus->baseline, fast->result->variant))
        return versus->ratio;
    return fast->score > 0 ? slow->score / fast->score : NAN;
}

static void say_best(struct text *out, const struct ranking *ranking, enum metric metric) {
    struct arena *arena = out->arena;
    const struct ranked *best = leader_of(ranking), *last = last_placed(ranking);
    const char *name = best->result->variant, *time = time_of(arena, best, metric);
    const struct versus *versus = best->result->versus;
    if (last->place == 1) {
        text_printf(out, "%s %s in %s.", name, verbs[metric], time);
        return;
    }
    if (ranking->ties + 1 == last->place) {
        text_printf(out, "No clear difference: %zu trials cannot be told apart, at about %s.",
                    last->place, time);
        return;
    }
    text_printf(out, "%s %s fastest, in %s", name, verbs[metric], time);
    FOR_EACH (trial, ranking->trials)
        if (ranking->ties == 1 && trial->ties_best && trial != best)
            text_printf(out, ", tied with %s", trial->result->variant);
    if (ranking->ties > 1)
        text_printf(out, ", tied with %zu others", ranking->ties);
    if (versus && ranking_verdict(versus) == VERDICT_FASTER)
        text_printf(out, ": %s faster than %s", units_factor(arena, 1 / versus->ratio),
                    versus->baseline);
    else if (!last->ties_best && slowdown(last, best) > 1)
        text_printf(out, "; %s is %s slower", last->result->variant,
                    units_factor(arena, slowdown(last, best)));
    text_add(out, ".");
}

static void say_timed(struct text *out, const struct ranking *ranking, enum metric metric) {
    const struct ranked *first = ranking->trials.items;
    size_t scored = count_scored(ranking);
    const char *time = time_of(out->arena, first, metric);
    if (ranking->spans_gpus)
        text_printf(out, "The shards ran apart, so the ranking is by each trial's ratio to %s. ",
                    ranking->baseline);
    if (ranking->best) {
        say_best(out, ranking, metric);
        if (first != ranking->best)
            text_printf(out, " %s took %s, but its output is unchecked.", first->result->variant,
                        time);
    } else if (scored == 1) {
        text_printf(out, "%s %s in %s; its output is unchecked.", first->result->variant,
                    verbs[metric], time);
    } else {
        text_printf(out, "Times range from %s to %s. No output was checked, so there is no winner.",
                    time, time_of(out->arena, first + scored - 1, metric));
    }
}

static void say_failures(struct text *out, size_t failed, size_t trials) {
    if (failed)
        text_printf(out, " %zu of %zu trial%s failed or gave wrong output.", failed, trials,
                    units_plural((double)trials));
}

const char *summary_of_case(struct arena *arena, const struct results *results,
                            const struct ranking *ranking) {
    struct text out = {.arena = arena};
    if (count_scored(ranking))
        say_timed(&out, ranking, results->experiment.metric);
    else if (ranking->spans_gpus && summary_of_verdicts(arena, ranking))
        text_add(&out, "These trials ran in several shards and share no baseline, so they are not "
                       "ranked.");
    else
        say_untimed(&out, ranking);
    if (ranking->doubtful)
        text_printf(&out, " Not ranked: %zu trial%s with doubtful output.", ranking->doubtful,
                    units_plural((double)ranking->doubtful));
    say_failures(&out, ranking->failed, ranking->trials.count);
    return text_string(&out);
}

static bool among_best(const struct ranking *ranking, const char *variant) {
    FOR_EACH (trial, ranking->trials)
        if (trial->ties_best && text_equal(trial->result->variant, variant))
            return true;
    return false;
}

/* A trial that is among the best of every case, or NULL. */
static const char *best_everywhere(struct rankings cases) {
    FOR_EACH (trial, cases.items[0].trials) {
        bool everywhere = trial->ties_best;
        FOR_EACH (ranking, cases)
            everywhere = everywhere && among_best(ranking, trial->result->variant);
        if (everywhere)
            return trial->result->variant;
    }
    return NULL;
}

const char *summary_of_results(struct arena *arena, const struct results *results) {
    struct rankings cases = ranking_of_each_case(arena, results);
    size_t failed = 0, decided = 0, won = 0;
    FOR_EACH (ranking, cases) {
        failed += ranking->failed;
        won += ranking->best != NULL;
        decided += ranking->best && last_placed(ranking)->place > ranking->ties + 1;
    }
    if (!cases.count)
        return "There are no results.";
    struct ranking last = cases.items[cases.count - 1];
    if (cases.count == 1)
        return summary_of_case(arena, results, &last);
    struct text out = {.arena = arena};
    const char *winner = best_everywhere(cases);
    if (decided && winner)
        text_printf(&out, "No checked trial beats %s in any of the %zu cases. ", winner,
                    cases.count);
    else if (decided && won == cases.count)
        text_add(&out, "The fastest trial depends on the case. ");
    last.failed = 0; /* they are counted over all cases, below */
    text_printf(&out, "At %s: %s", pairs_join(arena, last.trials.items->result->case_params, ", "),
                summary_of_case(arena, results, &last));
    say_failures(&out, failed, results->results.count);
    return text_string(&out);
}

/* With a baseline each, the trials that changed most need not be the fastest or the slowest. */
static void say_extreme(struct text *out, const struct ranking *ranking, enum verdict verdict) {
    const char *name = NULL;
    double largest = 1;
    FOR_EACH (trial, ranking->trials) {
        const struct versus *versus = trial->result->versus;
        if (!versus || !ranking_is_right(trial->result) || ranking_verdict(versus) != verdict)
            continue;
        double factor = verdict == VERDICT_FASTER ? 1 / versus->ratio : versus->ratio;
        name = factor > largest ? trial->result->variant : name;
        largest = fmax(largest, factor);
    }
    if (name)
        text_printf(out, " The largest %s is %s, in %s.",
                    verdict == VERDICT_FASTER ? "gain" : "loss", units_factor(out->arena, largest),
                    name);
}

const char *summary_of_verdicts(struct arena *arena, const struct ranking *ranking) {
    static const enum verdict order[] = {VERDICT_FASTER, VERDICT_SLOWER, VERDICT_SAME,
                                         VERDICT_UNCLEAR};
    struct strings counts = {0};
    for (const enum verdict *verdict = order; verdict < order + COUNT_OF(order); verdict++)
        if (ranking->verdicts[*verdict])
            strings_printf(arena, &counts, "%zu %s", ranking->verdicts[*verdict],
                           *verdict == VERDICT_SAME ? "the same" : verdict_names[*verdict]);
    if (!counts.count)
        return NULL;
    struct text out = {.arena = arena};
    text_printf(&out, "Against %s: %s.", ranking->baseline ? ranking->baseline : "their baselines",
                text_join(arena, counts, ", "));
    if (!ranking->baseline) {
        say_extreme(&out, ranking, VERDICT_FASTER);
        say_extreme(&out, ranking, VERDICT_SLOWER);
    }
    return text_string(&out);
}
