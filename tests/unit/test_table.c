#include "trials.h"

#include <math.h>
#include <string.h>

#include "report/terminal.h"

static const char *table_of(const struct results *results) {
    return trials_table(results, (struct overview_options){0});
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static struct results *pair(struct result **other, double ns) {
    struct results *results = trials_new();
    trials_add(results, "release", isnan(ns) ? NAN : 74100);
    *other = trials_add(results, "other", ns);
    return results;
}

static void a_small_case_is_one_aligned_table(UNUSED_STATE) {
    struct result *other;
    assert_string_equal(
        table_of(pair(&other, 131000)),
        "saxpy   n=1024   Test GPU, NVRTC 13.0, cold L2\n\n"
        "variant   compile     load   first launch       run   vs release           regs   instr   "
        "output\n"
        "release   39.0 ms   110 µs        98.0 µs   74.1 µs   baseline               10      24   "
        "reference\n"
        "other     39.0 ms   110 µs        98.0 µs    131 µs   1.77x slower ±0.01     10      24   "
        "identical\n");
}

static void a_faster_trial_shows_the_inverted_ratio_and_margin(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100.0 / 4);
    other->versus->ci[0] = 0.2;
    assert_contains(table_of(results), "4.00x faster ±1.00");
}

static void an_unclear_verdict_shows_its_whole_interval(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 75000);
    *other->versus = (struct versus){"release", METRIC_RUN, 1.01, {0.985, 1.041}, VERDICT_UNCLEAR};
    assert_contains(table_of(results), "unclear, -2 to +5%");
}

static void same_code_needs_the_same_launch_too(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    other->versus->same_code = true;
    assert_contains(table_of(results), "same code");
    other->versus->same_launch = false;
    assert_lacks(table_of(results), "same code");
}

static void without_a_gpu_only_the_code_is_compared(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, NAN);
    results->environment.gpu = NULL;
    const char *table = table_of(results);
    assert_string_equal(trials_line(table, "saxpy"), "saxpy n=1024 no GPU, NVRTC 13.0, sm_90");
    assert_string_equal(trials_line(table, "variant"), "variant compile vs release regs instr");
    assert_contains(table, "different code");
    *other->versus = (struct versus){"release", .ratio = NAN, .same_code = true};
    assert_contains(table_of(results), "only launch differs");
    other->versus->same_code = false;
    other->code = NULL;
    assert_string_equal(trials_line(table_of(results), "other"), "other 39.0 ms - - -");
}

static void what_differs_between_rows_leaves_the_header(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    other->compile->compiler = "nvrtc-12.1";
    other->settings.cache = WARMTH_WARM;
    other->run->timer = TIMER_EVENTS;
    const char *table = table_of(results);
    assert_string_equal(trials_line(table, "saxpy"), "saxpy n=1024 Test GPU");
    assert_contains(trials_line(table, "other"), "warm L2 plain events");
    assert_contains(table, "NVRTC 12.1");
}

static void rates_spills_errors_and_cached_builds_show_where_there_are_any(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 60000);
    other->run->gb_per_s = 2716.4;
    other->run->peak_share = 0.81;
    other->code->spill_bytes = 48;
    other->settings.shared = 2048;
    other->compile->cached = true;
    other->check->outcome = OUTCOME_CLOSE;
    other->check->max_scaled = 2.4e-7;
    const char *table = table_of(results);
    assert_string_equal(trials_line(table, "other"),
                        "other 60.0 µs 1.24x faster ±0.01 2716 81% rel err 2.4e-07");
    assert_contains(table, "39.0 ms*");
    assert_contains(table, "48 B   2.00 KiB");
    assert_contains(table, "\n* a cached build");
    assert_lacks(table, "GFLOP/s");
    other->check->max_scaled = NAN;
    other->check->max_abs = 2.9e-6;
    assert_contains(table_of(results), "abs err 2.9e-06");
}

static void a_verdict_on_loading_stands_beside_the_figure_it_judges(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    results->experiment.metric = METRIC_LOAD;
    trials_add_startup(results->results.items, 10e6, 1e6);
    trials_add_startup(other, 10e6, 50e6);
    *other->versus =
        (struct versus){"release", METRIC_LOAD, 50, {49, 51}, VERDICT_SLOWER, true, true};
    const char *table = table_of(results);
    assert_contains(table, "load vs release");
    assert_contains(trials_line(table, "other"), "50.0 ms 50.0x slower ±1.0");
    assert_string_equal(trials_line(table, "total"), "total 91.0 ms ±2% 140 ms ±2%");
    assert_contains(table, "llllllllllllllllllllllllllllllll");
    assert_contains(table, "l load");
}

static void a_tiny_phase_never_gets_a_cell_of_the_bar(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    trials_add_startup(results->results.items, 10e6, 0.2e6);
    for (int step = 0; step < 40; step++) {
        trials_add_startup(other, 5e6 + step * 0.1e6, 0.2e6);
        assert_lacks(table_of(results), "l load");
    }
}

static void a_pipeline_shows_its_tail_costs_and_steps(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 120e3);
    struct run_figures *run = other->run;
    other->settings.launch = LAUNCH_GRAPH;
    other->settings.steps = 100;
    run->timer = TIMER_HOST;
    run->p95_ns = 125e3, run->launch_ns = 90, run->graph_build_ns = 400e3;
    run->busy_ns = 90e3, run->idle_share = 0.25, run->tracer = "events";
    LIST_ADD(test_arena, run->steps, {"scale", STEP_KERNEL, 100, 900, 90e3});
    const char *table = table_of(results);
    assert_string_equal(trials_line(strstr(table, "\npipeline"), "other"),
                        "other graph 100 125 µs 0.09 µs 400 µs 90.0 µs 25% events");
    assert_string_equal(trials_line(strstr(table, "\ntraced"), "other"),
                        "other scale kernel 100 0.90 µs 90.0 µs");
    assert_contains(table, "cannot see the gaps");
}

static void failures_come_with_the_log_or_the_mismatches(UNUSED_STATE) {
    struct result *wrong;
    struct results *results = pair(&wrong, 30000);
    wrong->status = STATUS_WRONG;
    *wrong->check =
        (struct check_figures){OUTCOME_WRONG, "release", .mismatches = 3, .elements = 1024};
    LIST_ADD(test_arena, wrong->check->first_mismatches, {"y", 7, "nan", "2.5"});
    struct result *broken = trials_add(results, "broken", NAN);
    broken->status = STATUS_COMPILE_FAILED;
    broken->message = "a.cu:3: q is undefined\n    y = q;";
    broken->compile->log = "a.cu(1): warning: unused\na.cu(3): error: q is undefined\n  y = q;\n";
    results->complete = false;
    const char *table = table_of(results);
    assert_contains(table, "other: 3 of 1024 elements differ from release\n"
                           "    y[7] is nan, expected 2.5\n"
                           "broken: a.cu:3: q is undefined\n      y = q;\n");
    assert_contains(trials_line(table, "other "), "WRONG");
    assert_contains(trials_line(table, "broken "), "compile failed");
    assert_contains(table, "incomplete:");
}

static void a_text_that_rows_or_cases_share_is_said_once(UNUSED_STATE) {
    struct results *results = trials_new();
    for (int i = 0; i < 6; i++) {
        struct result *result = trials_add(results, arena_printf(test_arena, "v%d", i % 3), 1000);
        result->case_params.items->value = i < 3 ? "1" : "2";
        LIST_ADD(test_arena, result->compile->notes, "-O3 was dropped.");
        if (i > 3)
            LIST_ADD(test_arena, result->findings, {"peak", "near the peak."});
    }
    const char *table = table_of(results);
    assert_contains(table,
                    "v1, v2: near the peak.\n\nIn every case:\nevery trial: -O3 was dropped.");
    assert_int_equal(occurrences(table, "-O3"), 1);
    assert_int_equal(occurrences(table, "saxpy"), 2);
}

static void wrapping_never_breaks_a_command(UNUSED_STATE) {
    const char *command = "jitscope diff 'my file.yaml' release other --case n=1024";
    for (int padding = 0; padding < 100; padding += 3) {
        struct result *other;
        struct results *results = pair(&other, 74100);
        LIST_ADD(test_arena, other->findings,
                 {"a", arena_printf(test_arena, "%0*d words.  %s", padding, 0, command)});
        other->message = arena_printf(
            test_arena, "%0*d (pip install one two) or `sudo a \"b c\", d`", padding, 0);
        assert_contains(table_of(results), command);
        assert_contains(table_of(results), "(pip install one two)");
        assert_contains(table_of(results), "`sudo a \"b c\", d`");
    }
}

static void wide_characters_stay_aligned_and_long_names_stay_whole(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    other->variant = "行列積";
    const char *name = arena_printf(test_arena, "%080d", 1);
    trials_add(results, name, 74100);
    const char *table = table_of(results);
    assert_contains(table, "\n行列積    39.0 ms");
    assert_contains(table, "\nrelease   39.0 ms");
    assert_contains(table, arena_printf(test_arena, "\n%s\n          39.0 ms", name));
}

static void control_characters_are_spelled_out(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 74100);
    other->variant = results->experiment.name = other->message = "\033[2J\r";
    other->status = STATUS_COMPILE_FAILED;
    other->compile->log = "error \033]0;title\a";
    assert_null(strpbrk(table_of(results), "\033\r\a"));
    assert_contains(table_of(results), "\\x1b[2J\\x0d");
}

static void green_is_only_for_a_trial_known_to_be_right(UNUSED_STATE) {
    struct result *other;
    struct results *results = pair(&other, 30000);
    for (int checked = 1; checked >= 0; checked--) {
        other->check->outcome = checked ? OUTCOME_IDENTICAL : OUTCOME_UNCHECKED;
        struct document document = overview_of(test_arena, results, (struct overview_options){0});
        const char *table = terminal_draw(test_arena, &document, TERMINAL_COLUMNS, true).data;
        assert_int_equal(occurrences(table, "\033[32m2.47x faster"), checked);
    }
}

static void a_big_sweep_fits_a_screen_unless_all_is_asked_for(UNUSED_STATE) {
    struct results *results = trials_sweep();
    FOR_EACH (result, results->results)
        LIST_ADD(test_arena, result->findings, {"own", result->variant});
    const char *table = table_of(results);
    assert_in_range(occurrences(table, "\n"), 20, 32);
    assert_contains(trials_line(strstr(table, "\nvariant"), "WORK=8/UNROLL=8"), " =1 ");
    assert_contains(trials_line(strstr(table, "\nvariant"), "WORK=1/UNROLL=1"), "baseline");
    assert_string_equal(trials_line(table, "WORK "), "WORK 8.00x 8.00x 8 always");
    assert_string_equal(trials_line(table, "UNROLL "), "UNROLL none none 1 always");
    assert_lacks(table, "WORK=2/UNROLL=5");
    assert_contains(trials_table(results, (struct overview_options){.all = true}),
                    "WORK=2/UNROLL=5");
}

static void only_what_moved_since_the_last_run_is_shown(UNUSED_STATE) {
    struct result *other;
    struct overview_options options = {.previous = pair(&other, 100e3)};
    assert_lacks(trials_table(pair(&other, 101e3), options), "last run");
    struct results *results = pair(&other, 125e3);
    other->code->hash = "new";
    const char *table = trials_table(results, options);
    assert_true(text_ends(trials_line(table, "other"), "identical 1.25x slower"));
    assert_true(text_ends(trials_line(table, "release"), "reference"));
    assert_contains(table, "Since the last run: 1 slower. What differed: machine code.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_small_case_is_one_aligned_table),
        TEST(a_faster_trial_shows_the_inverted_ratio_and_margin),
        TEST(an_unclear_verdict_shows_its_whole_interval),
        TEST(same_code_needs_the_same_launch_too),
        TEST(without_a_gpu_only_the_code_is_compared),
        TEST(what_differs_between_rows_leaves_the_header),
        TEST(rates_spills_errors_and_cached_builds_show_where_there_are_any),
        TEST(a_verdict_on_loading_stands_beside_the_figure_it_judges),
        TEST(a_tiny_phase_never_gets_a_cell_of_the_bar),
        TEST(a_pipeline_shows_its_tail_costs_and_steps),
        TEST(failures_come_with_the_log_or_the_mismatches),
        TEST(a_text_that_rows_or_cases_share_is_said_once),
        TEST(wrapping_never_breaks_a_command),
        TEST(wide_characters_stay_aligned_and_long_names_stay_whole),
        TEST(control_characters_are_spelled_out),
        TEST(green_is_only_for_a_trial_known_to_be_right),
        TEST(a_big_sweep_fits_a_screen_unless_all_is_asked_for),
        TEST(only_what_moved_since_the_last_run_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
