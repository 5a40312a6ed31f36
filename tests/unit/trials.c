#include "trials.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"
#include "report/terminal.h"

enum { ROOM = 256 };

struct results *trials_new(void) {
    struct results *results = layout_new(test_arena, &results_layout);
    results->format = RESULTS_FORMAT;
    results->complete = true;
    results->experiment =
        (struct experiment_info){"saxpy", .path = "/src/saxpy.yaml", .plan_hash = "plan",
                                 .precision = 0.01, .threshold = 0.02};
    results->environment.gpu = layout_new(test_arena, &device_layout);
    results->environment.gpu->name = "Test GPU";
    results->environment.gpu->uuid = "GPU-1";
    results->results.items = NEW_ARRAY(test_arena, struct result, ROOM);
    results->results.capacity = ROOM;
    return results;
}

static void add_axes(struct result *result) {
    struct strings parts = text_split(test_arena, result->variant, '/');
    FOR_EACH (part, parts) {
        struct strings sides = text_split(test_arena, *part, '=');
        LIST_ADD(test_arena, result->axes,
                 {sides.count > 1 ? sides.items[0] : "variant", sides.items[sides.count - 1]});
    }
}

static void add_times(struct result *result, double ns) {
    result->status = STATUS_OK;
    result->load = layout_new(test_arena, &load_figures_layout);
    result->load->ns = 110e3;
    result->first_launch = layout_new(test_arena, &first_launch_layout);
    result->first_launch->ns = 98e3;
    result->run = layout_new(test_arena, &run_figures_layout);
    result->run->ns = ns;
    result->run->ci_ns[0] = ns * 0.995;
    result->run->ci_ns[1] = ns * 1.005;
    result->check = layout_new(test_arena, &check_figures_layout);
    result->check->outcome = result->is_baseline ? OUTCOME_REFERENCE : OUTCOME_IDENTICAL;
}

struct result *trials_add(struct results *results, const char *variant, double ns) {
    const struct result *baseline = results->results.items;
    struct result *result = &results->results.items[results->results.count++];
    layout_clear(&result_layout, result);
    result->index = results->experiment.trials++;
    result->variant = variant;
    result->is_baseline = result == baseline;
    result->status = STATUS_COMPILED;
    result->settings.arch = "sm_90";
    result->settings.launch_hash = "launch";
    LIST_ADD(test_arena, result->case_params, {"n", "1024"});
    add_axes(result);
    result->compile = layout_new(test_arena, &compile_figures_layout);
    result->compile->ns = 39e6;
    result->compile->compiler = "nvrtc-13.0";
    result->code = NEW(test_arena, struct code);
    *result->code = (struct code){variant, .registers = 10, .instructions = 24};
    if (!isnan(ns))
        add_times(result, ns);
    if (result->is_baseline)
        return result;
    double ratio = baseline->run ? ns / baseline->run->ns : NAN;
    result->versus = NEW(test_arena, struct versus);
    *result->versus = (struct versus){baseline->variant,
                                      METRIC_RUN,
                                      ratio,
                                      {ratio * 0.995, ratio * 1.005},
                                      ratio > 1.03   ? VERDICT_SLOWER
                                      : ratio < 0.97 ? VERDICT_FASTER
                                                     : VERDICT_SAME,
                                      .same_launch = true};
    return result;
}

void trials_add_startup(struct result *result, double ns, double load_ns) {
    result->startup = layout_new(test_arena, &startup_figures_layout);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        double time = phase == PHASE_LOAD ? load_ns : phase == PHASE_TOTAL ? 9 * ns + load_ns : ns;
        result->startup->phases[phase] = (struct estimate){time, {time * 0.98, time * 1.02}};
    }
}

struct results *trials_sweep(void) {
    struct results *results = trials_new();
    for (int work = 1; work <= 8; work *= 2)
        for (int unroll = 1; unroll <= 8; unroll++)
            trials_add(results, arena_printf(test_arena, "WORK=%d/UNROLL=%d", work, unroll),
                       800e3 / work + unroll);
    return results;
}

const char *trials_table(const struct results *results, struct overview_options options) {
    struct document document = overview_of(test_arena, results, options);
    const char *table = terminal_draw(test_arena, &document, TERMINAL_COLUMNS, false).data;
    struct strings lines = text_split(test_arena, table, '\n');
    FOR_EACH (line, lines) {
        if (!strstr(*line, "jitscope diff"))
            assert_in_range(unicode_width(*line), 0, TERMINAL_COLUMNS);
        assert_false(text_ends(*line, " "));
    }
    return table;
}

const char *trials_line(const char *text, const char *start) {
    struct strings lines = text_split(test_arena, text, '\n');
    struct text found = {.arena = test_arena};
    FOR_EACH (line, lines)
        if (!found.size && text_starts(*line, start))
            for (const char *at = *line; *at; at++)
                text_append(&found, at, at[0] == ' ' && at[1] == ' ' ? 0 : 1);
    if (!found.size)
        fail_msg("no line starts with \"%s\" in:\n%s", start, text);
    return text_string(&found);
}
