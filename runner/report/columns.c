#include "report/columns.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"

struct row {
    struct arena *arena;
    const struct results *results;
    const struct result *result;
};

static const struct cell nothing = {NULL, TONE_PLAIN, NAN};

const char *columns_spaced(struct arena *arena, const char *name) {
    char *words = arena_strdup(arena, name);
    for (char *bar = words; (bar = strchr(bar, '_'));)
        *bar = ' ';
    return words;
}

/* Conditions. Each is NULL for a trial that it does not apply to. */

static const char *gpu_of(struct row row) {
    const struct device *gpu = ranking_environment(row.results, row.result)->gpu;
    return !gpu ? "no GPU" : gpu->name ? gpu->name : "unnamed GPU";
}

static const char *shard_of(struct row row) {
    int64_t shard = row.result->shard;
    return shard && row.result->run ? arena_printf(row.arena, "shard %" PRId64, shard) : NULL;
}

static const char *compiler_of(struct row row) {
    const char *name = row.result->compile ? row.result->compile->compiler : NULL;
    if (row.result->settings.module)
        return "ready module";
    if (name && text_starts(name, "nvrtc-"))
        return arena_printf(row.arena, "NVRTC %s", name + strlen("nvrtc-"));
    if (name && text_starts(name, "nvcc-"))
        return arena_printf(row.arena, "nvcc %s", name + strlen("nvcc-"));
    return name;
}

/* With a GPU, its name says what the code is for. */
static const char *arch_of(struct row row) {
    return ranking_environment(row.results, row.result)->gpu ? NULL : row.result->settings.arch;
}

static const char *cache_of(struct row row) {
    if (!row.result->run)
        return NULL;
    return row.result->settings.cache == WARMTH_COLD ? "cold L2" : "warm L2";
}

static const char *timer_of(struct row row) {
    static const char *const timers[] = {[TIMER_GATED_EVENTS] = "gated events",
                                         [TIMER_EVENTS] = "plain events",
                                         [TIMER_HOST] = "host timer"};
    return row.result->run ? timers[row.result->run->timer] : NULL;
}

static const struct condition {
    const char *title;
    const char *(*of)(struct row row);
    const char *usual; /* goes without saying */
    bool secondary;
} conditions[] = {
    {"GPU", gpu_of},
    {"shard", shard_of},
    {"compiler", compiler_of, .secondary = true},
    {"arch", arch_of, .secondary = true},
    {"cache", cache_of},
    {"timer", timer_of, "gated events"},
};

/* False when the trials differ in it. */
static bool common_value(struct row row, struct trials trials, const struct condition *condition,
                         const char **common) {
    *common = NULL;
    FOR_EACH (result, trials) {
        row.result = result;
        const char *value = condition->of(row);
        if (value && *common && !text_equal(value, *common))
            return false;
        *common = value ? value : *common;
    }
    return true;
}

const char *columns_conditions(struct arena *arena, const struct results *results,
                               struct trials trials) {
    struct strings facts = {0};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        const char *value;
        if (common_value((struct row){arena, results}, trials, &conditions[i], &value) && value &&
            !text_equal(value, conditions[i].usual))
            LIST_ADD(arena, facts, value);
    }
    return text_join(arena, facts, ", ");
}

/* Figures. */

static struct cell build_time_cell(struct row row, double ns) {
    struct cell cell = cell_duration(row.arena, ns);
    cell.cached = cell.text && row.result->compile->cached;
    return cell;
}

static struct cell compile_cell(struct row row) {
    return row.result->compile ? build_time_cell(row, row.result->compile->ns) : nothing;
}

static struct cell link_cell(struct row row) {
    return row.result->compile ? build_time_cell(row, row.result->compile->link_ns) : nothing;
}

static struct cell load_cell(struct row row) {
    return cell_duration(row.arena, row.result->load ? row.result->load->ns : NAN);
}

static struct cell first_launch_cell(struct row row) {
    return cell_duration(row.arena, row.result->first_launch ? row.result->first_launch->ns : NAN);
}

static struct cell run_cell(struct row row) {
    return cell_duration(row.arena, row.result->run ? row.result->run->ns : NAN);
}

/* The repeated measurement behind a verdict on something other than the run. */
static struct cell judged_cell(struct row row) {
    enum metric metric = row.results->experiment.metric;
    return metric == METRIC_RUN ? nothing
                                : cell_duration(row.arena, ranking_figure(row.result, metric).ns);
}

/* After a merge, the baseline's row may be from another GPU than this row's ratio is. */
static struct cell shard_baseline_cell(struct row row) {
    const struct result *baseline = results_baseline(row.results, row.result);
    return baseline
               ? cell_duration(row.arena, ranking_figure(baseline, row.result->versus->metric).ns)
               : nothing;
}

const char *columns_ratio(struct arena *arena, double ratio) {
    return arena_printf(arena, "%s %s", units_factor(arena, ratio < 1 ? 1 / ratio : ratio),
                        ratio < 1 ? "faster" : "slower");
}

/* The margin reaches the interval's farther end, rounded up at the factor's last digit. */
static const char *ratio_with_margin(struct arena *arena, const struct versus *versus) {
    double power = versus->ratio < 1 ? -1 : 1, factor = pow(versus->ratio, power);
    double margin =
        fmax(fabs(pow(versus->ci[0], power) - factor), fabs(pow(versus->ci[1], power) - factor));
    if (!isfinite(margin))
        return columns_ratio(arena, versus->ratio);
    int decimals = factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0;
    double unit = pow(10, -decimals);
    return arena_printf(arena, "%s ±%.*f", columns_ratio(arena, versus->ratio), decimals,
                        fmax(1, ceil(margin / unit - 1e-6)) * unit);
}

static struct cell verdict_cell(struct row row, const struct versus *versus) {
    if (versus->verdict == VERDICT_SAME)
        return cell_of("same", TONE_PLAIN);
    if (versus->verdict == VERDICT_UNCLEAR && isnan(versus->ci[0]))
        return cell_of("unclear", TONE_DOUBT);
    if (versus->verdict == VERDICT_UNCLEAR)
        return cell_of(arena_printf(row.arena, "unclear, %+.0f to %+.0f%%",
                                    floor(versus->ci[0] * 100 - 100 + 1e-6) + 0.0,
                                    ceil(versus->ci[1] * 100 - 100 - 1e-6) + 0.0),
                       TONE_DOUBT);
    enum tone tone = versus->verdict == VERDICT_SLOWER ? TONE_BAD
                     : ranking_is_right(row.result)    ? TONE_GOOD
                                                       : TONE_PLAIN;
    return cell_of(ratio_with_margin(row.arena, versus), tone);
}

static struct cell untimed_cell(struct row row, const struct versus *versus) {
    if (versus->same_code)
        return cell_of(versus->same_launch ? "same code" : "only launch differs", TONE_PLAIN);
    const struct result *baseline = results_baseline(row.results, row.result);
    return row.result->code && baseline && baseline->code ? cell_of("different code", TONE_PLAIN)
                                                          : nothing;
}

static struct cell versus_cell(struct row row) {
    const struct result *result = row.result;
    const struct versus *versus = result->versus;
    if (result->status == STATUS_SKIPPED)
        return cell_of("skipped", TONE_DOUBT);
    if (status_is_failure(result->status) && result->status != STATUS_WRONG)
        return cell_of(columns_spaced(row.arena, status_names[result->status]), TONE_BAD);
    if (result->is_baseline)
        return (struct cell){"baseline", TONE_QUIET, 1};
    /* A run that was cut short may not have paired its trials yet. */
    if (!versus)
        return row.results->complete ? cell_of("no baseline", TONE_DOUBT) : nothing;
    if (isnan(versus->ratio))
        return untimed_cell(row, versus);
    /* Doing other work sooner is no gain. */
    if (result->status == STATUS_WRONG || check_is_doubtful(result->check))
        return cell_of(arena_printf(row.arena, "%s, at %.3gx the time",
                                    result->status == STATUS_WRONG ? "wrong" : "doubtful",
                                    versus->ratio),
                       result->status == STATUS_WRONG ? TONE_BAD : TONE_DOUBT);
    struct cell cell = versus->metric == METRIC_RUN && versus->same_code && versus->same_launch
                           ? cell_of("same code", TONE_PLAIN)
                           : verdict_cell(row, versus);
    cell.key = versus->ratio;
    return cell;
}

static struct cell rate_cell(struct arena *arena, double rate) {
    return cell_number(arena_printf(arena, rate < 99.95 ? "%.3g" : "%.0f", rate), rate);
}

static struct cell bandwidth_cell(struct row row) {
    return rate_cell(row.arena, row.result->run ? row.result->run->gb_per_s : NAN);
}

static struct cell peak_cell(struct row row) {
    return cell_percent(row.arena, row.result->run ? row.result->run->peak_share : NAN);
}

static struct cell flops_cell(struct row row) {
    return rate_cell(row.arena, row.result->run ? row.result->run->gflop_per_s : NAN);
}

static struct cell count_cell(struct arena *arena, int64_t count) {
    return cell_number(arena_printf(arena, "%" PRId64, count), (double)count);
}

static struct cell registers_cell(struct row row) {
    return row.result->code ? count_cell(row.arena, row.result->code->registers) : nothing;
}

static struct cell instructions_cell(struct row row) {
    return row.result->code ? count_cell(row.arena, row.result->code->instructions) : nothing;
}

static struct cell spills_cell(struct row row) {
    double bytes = row.result->code ? row.result->code->spill_bytes : NAN;
    return cell_number(units_bytes(row.arena, bytes), bytes);
}

/* Static and dynamic together, as the multiprocessor sees them. */
static struct cell shared_cell(struct row row) {
    const struct code *code = row.result->code;
    double bytes = code ? (double)code->shared_bytes + (double)row.result->settings.shared : NAN;
    return cell_number(units_bytes(row.arena, bytes), bytes);
}

static struct cell output_cell(struct row row) {
    const struct check_figures *check = row.result->check;
    if (row.result->status == STATUS_WRONG || (check && check->outcome == OUTCOME_WRONG))
        return (struct cell){"WRONG", TONE_BAD, 1e300};
    if (!check)
        return row.result->run ? cell_of("unchecked", TONE_DOUBT) : nothing;
    if (check_is_doubtful(check))
        return (struct cell){check->bias ? "biased" : "differs if signed", TONE_DOUBT, 1e299};
    if (check->outcome == OUTCOME_UNCHECKED)
        return cell_of("unchecked", TONE_DOUBT);
    if (check->outcome != OUTCOME_CLOSE)
        return (struct cell){outcome_names[check->outcome],
                             check->outcome == OUTCOME_REFERENCE ? TONE_QUIET : TONE_PLAIN, 0};
    bool relative = check->max_scaled > 0;
    double error = relative ? check->max_scaled : check->max_abs;
    if (!(error > 0))
        return (struct cell){"close", TONE_PLAIN, 0};
    return cell_number(arena_printf(row.arena, "%s err %.1e", relative ? "rel" : "abs", error),
                       error);
}

enum trait { WORDS = 1, SECONDARY = 2, UNLESS_ZERO = 4, ACROSS_GPUS = 8 };

static const struct figure {
    const char *title; /* NULL when it depends on the experiment */
    struct cell (*cell)(struct row row);
    unsigned traits;
} figures[] = {
    {"compile", compile_cell, SECONDARY},
    {"link", link_cell, SECONDARY},
    {"load", load_cell, SECONDARY},
    {"first launch", first_launch_cell, SECONDARY},
    {"run", run_cell},
    {NULL, judged_cell},
    {"its baseline", shard_baseline_cell, ACROSS_GPUS},
    {NULL, versus_cell, WORDS},
    {"GB/s", bandwidth_cell},
    {"of peak", peak_cell},
    {"GFLOP/s", flops_cell},
    {"regs", registers_cell, SECONDARY},
    {"spills", spills_cell, SECONDARY | UNLESS_ZERO},
    {"shared", shared_cell, SECONDARY | UNLESS_ZERO},
    {"instr", instructions_cell, SECONDARY},
    {"output", output_cell, WORDS},
};

static const char *figure_title(struct arena *arena, const struct figure *figure,
                                enum metric metric, const struct ranking *ranking) {
    enum { LONGEST_NAME = 16 };
    if (figure->title)
        return figure->title;
    if (figure->cell == judged_cell)
        return metric == METRIC_STARTUP ? "startup"
                                        : arena_printf(arena, "median %s", metric_names[metric]);
    bool compared = false;
    FOR_EACH (trial, ranking->trials)
        compared |= trial->result->versus != NULL;
    if (!compared)
        return "status";
    const char *name = ranking->baseline;
    return arena_printf(arena, "%s%svs %s", metric == METRIC_RUN ? "" : metric_names[metric],
                        metric == METRIC_RUN ? "" : " ",
                        !name                          ? "its baseline"
                        : strlen(name) <= LONGEST_NAME ? name
                                                       : "baseline");
}

static void add_figure(struct table *table, const struct figure *figure, struct row row,
                       const struct ranking *ranking, struct rows rows) {
    struct column column = {
        figure_title(row.arena, figure, row.results->experiment.metric, ranking),
        !(figure->traits & WORDS), figure->traits & SECONDARY};
    bool wanted = !(figure->traits & UNLESS_ZERO);
    FOR_EACH (result, rows) {
        row.result = *result;
        struct cell cell = figure->cell(row);
        /* A trial on its own is the baseline of nothing. */
        if (ranking->trials.count == 1 && text_equal(cell.text, "baseline"))
            cell = nothing;
        wanted |= cell.key > 0;
        LIST_ADD(row.arena, column.cells, cell);
    }
    if (wanted)
        LIST_ADD(row.arena, table->columns, column);
}

struct table *columns_table(struct arena *arena, const struct results *results,
                            struct trials trials, const struct ranking *ranking, struct rows rows) {
    struct table *table = table_new(arena, (const char *[]){"variant", NULL});
    FOR_EACH (result, rows)
        table_add_row(arena, table, (struct cell[]){cell_of((*result)->variant, TONE_PLAIN)});
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        const char *value;
        if (common_value((struct row){arena, results}, trials, &conditions[i], &value))
            continue;
        struct column column = {conditions[i].title, .secondary = conditions[i].secondary};
        FOR_EACH (result, rows)
            LIST_ADD(arena, column.cells,
                     cell_of(conditions[i].of((struct row){arena, results, *result}), TONE_PLAIN));
        LIST_ADD(arena, table->columns, column);
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (ranking->spans_gpus || !(figures[i].traits & ACROSS_GPUS))
            add_figure(table, &figures[i], (struct row){arena, results}, ranking, rows);
    return table;
}
