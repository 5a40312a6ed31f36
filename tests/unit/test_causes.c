/* The rules of --explain, on counters that were recorded on an H100 from tests/kernels and the
 * lessons. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings.h"
#include "causes/causes.h"
#include "causes/diagnosis.h"
#include "causes/roofline.h"
#include "model/json.h"
#include "report/diff_causes.h"
#include "report/diff_view.h"
#include "report/next_step.h"
#include "support.h"

static void apply_rules(struct results *results) {
    FOR_EACH (result, results->results)
        causes_find(test_arena, results->environment.gpu, results_listing(results, result), result);
    findings_add(test_arena, results, next_step_command);
}

static struct results *recorded(const char *name) {
    const char *path = arena_printf(test_arena, SOURCE_ROOT "/tests/data/counters/%s.json", name);
    struct results *results = results_read(test_arena, path, &test_err);
    assert_succeeds(results);
    apply_rules(results);
    return results;
}

static struct result *trial(const struct results *results, const char *name) {
    FOR_EACH (result, results->results)
        if (text_equal(result->variant, name))
            return result;
    fail_msg("there is no trial %s", name);
    abort();
}

static const char *finding(const struct results *results, const char *name) {
    FOR_EACH (each, trial(results, name)->findings)
        if (text_equal(each->rule, "cause"))
            return each->text;
    return NULL;
}

static const char *cause(const struct results *results, const char *name) {
    return cause_names[trial(results, name)->explain->main.cause];
}

/* The line at fault ends in a comment with its cause's name. */
static void assert_blamed(const struct results *results, const char *name, const char *wanted) {
    const struct result *result = trial(results, name);
    const struct kernel_explanation *kernel = &result->explain->main;
    struct strings lines =
        text_split(test_arena, results_listing(results, result)->files.items[0].text, '\n');
    assert_string_equal(cause(results, name), wanted);
    assert_in_range(kernel->line, 1, lines.count);
    assert_contains(lines.items[kernel->line - 1], arena_printf(test_arena, "// %s", wanted));
}

static void the_classic_slowdowns_get_their_cause_and_line(UNUSED_STATE) {
    struct results *results = recorded("causes");
    static const char *const names[] = {"uncoalesced", "bank-conflicts", "atomics", "divergence"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_blamed(results, names[i], names[i]);
    assert_string_equal(cause(results, "copy"), "bandwidth");
    assert_string_equal(cause(results, "padded"), "bandwidth");
    assert_string_equal(finding(results, "uncoalesced"),
                        "line 15 reads 32 sectors a request where copy reads 4, so 8x the bytes "
                        "move. Let neighbouring threads take neighbouring elements.");
    assert_contains(finding(results, "bank-conflicts"),
                    "32 turns of shared memory a request where 1");
    assert_contains(finding(results, "divergence"), "line 22 runs with 2 of a warp's 32 threads");
    FOR_EACH (result, results->results)
        FOR_EACH (each, result->findings)
            assert_lacks(each->text, "do not show");
}

static void the_other_limits_get_theirs(UNUSED_STATE) {
    struct results *results = recorded("limits");
    static const char *const names[] = {"local-memory", "barriers", "latency", "uncoalesced"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_blamed(results, names[i], names[i]);
    assert_blamed(results, "shared-atomics", "atomics");
    assert_blamed(results, "returned-atomics", "atomics");
    assert_string_equal(cause(results, "small-grid"), "small-grid");
    assert_contains(finding(results, "sines"), "compute: it keeps the unit for special functions");
    assert_contains(finding(results, "uncoalesced"),
                    "writes 32 sectors a request where 4 would do");
    assert_string_equal(cause(results, "straggler"), "unknown");
    assert_contains(finding(results, "straggler"), "held up by its last blocks");
}

static void sectors_that_a_branch_leaves_part_empty_are_divergence(UNUSED_STATE) {
    struct results *results = recorded("gaps");
    assert_blamed(results, "divergence-turns", "divergence");
    assert_blamed(results, "divergence-quarter", "divergence");
    assert_contains(finding(results, "divergence-quarter"),
                    "runs for only some of a warp's threads, so it moves 4x the sectors");
    assert_blamed(results, "uncoalesced-one-warp", "uncoalesced");
    assert_blamed(results, "uncoalesced-gather", "uncoalesced");
}

static void a_longer_tail_is_the_reason_when_no_work_or_wait_is(UNUSED_STATE) {
    assert_contains(finding(recorded("register-cap"), "cap-64"),
                    "idle for 13% of the time while others finish, against 7% in uncapped");
}

static void a_tail_and_waits_that_each_fall_short_add_up(UNUSED_STATE) {
    struct results *results = recorded("register-cap");
    struct counters *counters = &trial(results, "cap-64")->explain->main.counters;
    counters->busiest_sm_busy = 0.98;
    apply_rules(results);
    assert_contains(finding(results, "cap-64"), "against 7% in uncapped; and its warps wait");
    counters->busiest_sm_busy = 0.95;
    apply_rules(results);
    assert_contains(finding(results, "cap-64"), "do not show why");
}

static void the_load_is_blamed_and_not_the_instruction_that_waits(UNUSED_STATE) {
    assert_contains(trial(recorded("limits"), "latency")->explain->main.instruction, "LDG");
}

static void a_fault_too_small_for_the_time_is_not_blamed(UNUSED_STATE) {
    struct results *results = recorded("limits");
    const struct counters *counters = &trial(results, "harmless-conflicts")->explain->main.counters;
    assert_true(counters->bank_conflicts > 1e6);
    assert_string_equal(cause(results, "harmless-conflicts"), "bandwidth");
    assert_string_equal(cause(results, "harmless-branch"), "bandwidth");
    assert_string_equal(cause(results, "harmless-atomics"), "bandwidth");
    assert_string_equal(cause(results, "spread-atomics"), "bandwidth");
    assert_string_equal(cause(results, "harmless-stride"), "compute");
    /* Its baseline has conflicts too, and is near the memory's peak. */
    assert_contains(finding(recorded("tuning"), "TILE=64/ROWS=8/PAD=1"),
                    "94% occupancy, against 47%");
}

static void a_fault_of_8x_is_not_the_reason_for_1000x(UNUSED_STATE) {
    struct results *results = recorded("causes");
    trial(results, "uncoalesced")->run->ns = 1000 * trial(results, "copy")->run->ns;
    struct diagnosis slower = diagnosis_of(test_arena, results, results->environment.gpu,
                                           trial(results, "uncoalesced"), trial(results, "copy"));
    assert_int_not_equal(slower.difference.kind, DIFFERENCE_CAUSE);
    assert_contains(slower.text, "limited by uncoalesced access");
}

static void a_load_on_memory_that_is_unknown_is_not_taken_for_none(UNUSED_STATE) {
    struct results *results = recorded("limits");
    ((struct device *)results->environment.gpu)->peak_bytes_per_s = NAN;
    struct counters *counters = &trial(results, "bandwidth")->explain->main.counters;
    counters->l2_busy = 0.2;
    apply_rules(results);
    assert_contains(finding(results, "bandwidth"), "limited by bandwidth: it keeps device memory");
    counters->dram_bytes = counters->dram_busy = NAN;
    apply_rules(results);
    assert_contains(finding(results, "bandwidth"), "do not show what limits it");
}

static void pipelines_are_compared_by_the_step_that_differs(UNUSED_STATE) {
    struct results *results = recorded("causes");
    static const char *const steps[2][2] = {{"bank-conflicts", "divergence"},
                                            {"padded", "divergence"}};
    struct result trials[2];
    for (size_t i = 0; i < 2; i++) {
        trials[i] = *trial(results, steps[i][0]);
        trials[i].explain = layout_new(test_arena, &explanation_layout);
        for (size_t k = 0; k < 2; k++)
            LIST_ADD(test_arena, trials[i].explain->kernels,
                     trial(results, steps[i][k])->explain->main);
        trials[i].explain->kernels.items[0].kernel = "first";
        trials[i].run->ns = explanation_total_ns(trials[i].explain);
    }
    /* The faster one's longest kernel is the other step, which has nothing to do with its gain. */
    struct diagnosis gain =
        diagnosis_of(test_arena, results, results->environment.gpu, &trials[1], &trials[0]);
    assert_contains(gain.text, "in the kernel first, it loses less to bank conflicts than");
}

static void a_very_short_kernel_is_not_blamed_for_what_counting_uses(UNUSED_STATE) {
    struct results *results = recorded("idle-gpu");
    assert_string_equal(cause(results, "stream"), "small-grid");
    assert_lacks(finding(results, "graph"), "do not show");
}

static void a_gain_is_explained_too(UNUSED_STATE) {
    assert_contains(finding(recorded("unrolling"), "UNROLL=16"),
                    "execute 54.4 million instructions, against 101 million in UNROLL=1");
    struct results *results = recorded("causes");
    struct diagnosis gain =
        diagnosis_of(test_arena, results, results->environment.gpu, trial(results, "padded"),
                     trial(results, "bank-conflicts"));
    assert_contains(gain.text, "loses less to bank conflicts than bank-conflicts. There, line 9");
}

static void a_difference_that_the_counters_lack_gets_a_command(UNUSED_STATE) {
    struct results *results = recorded("unrolling");
    struct result *unrolled = trial(results, "UNROLL=2");
    unrolled->explain->main = trial(results, "UNROLL=1")->explain->main;
    unrolled->listing = trial(results, "UNROLL=1")->listing;
    apply_rules(results);
    assert_contains(finding(results, "UNROLL=2"), "do not show why it is faster.  ncu --set full");
    assert_contains(finding(results, "UNROLL=2"), "-k _Z8logistic");
    assert_contains(finding(results, "UNROLL=2"), " --alone=UNROLL=2 ");
}

static void the_command_profiles_what_was_timed(UNUSED_STATE) {
    struct results *results = recorded("pipeline");
    struct result *result = trial(results, "default");
    assert_contains(next_step_command(test_arena, results, NEXT_PROFILER, result, NULL),
                    "--clock-control none --target-processes all -c 1 ");
    result->explain->kernels.items[1].symbol = result->explain->main.symbol;
    result->settings.cache = WARMTH_WARM;
    ((struct device *)results->environment.gpu)->index = 2;
    const char *command = next_step_command(test_arena, results, NEXT_PROFILER, result, NULL);
    assert_contains(command, "--cache-control none --target-processes all -c 4 ");
    assert_contains(command, " --device 2 ");
}

static void without_counters_the_finding_offers_them(UNUSED_STATE) {
    struct results *results = recorded("causes");
    FOR_EACH (result, results->results)
        result->explain = NULL;
    findings_add(test_arena, results, next_step_command);
    assert_null(finding(results, "uncoalesced"));
    assert_contains(trial(results, "uncoalesced")->findings.items[0].text,
                    "do not show why it is slower. Try `--explain`.");
}

static void without_counts_by_instruction_there_is_a_cause_but_no_line(UNUSED_STATE) {
    struct results *results = recorded("causes");
    FOR_EACH (result, results->results)
        result->explain->main.instructions.count = 0;
    apply_rules(results);
    FOR_EACH (result, results->results) {
        bool is_sound = text_among(blob_of(result->variant), "copy padded");
        assert_string_equal(cause(results, result->variant),
                            is_sound ? "bandwidth" : result->variant);
        assert_int_equal(result->explain->main.line, 0);
    }
    assert_contains(finding(results, "uncoalesced"), "at least 4.5x the sectors that it needs");
}

static void no_missing_counter_makes_a_fault_or_a_broken_sentence(UNUSED_STATE) {
    for (size_t i = 0; i < counters_layout.count; i++) {
        struct results *results = recorded("causes");
        FOR_EACH (result, results->results)
            *(double *)((char *)&result->explain->main.counters +
                        counters_layout.fields[i].offset) = NAN;
        apply_rules(results);
        FOR_EACH (result, results->results) {
            enum cause found = result->explain->main.cause;
            assert_true(found == CAUSE_UNKNOWN || found >= CAUSE_LATENCY ||
                        text_equal(cause_names[found], result->variant));
            assert_lacks(finding(results, result->variant), "nan");
            assert_lacks(finding(results, result->variant), "last blocks");
        }
    }
}

static void a_module_without_lines_gets_the_instruction(UNUSED_STATE) {
    struct results *results = recorded("module");
    assert_null(trial(results, "module")->explain->main.file);
    assert_contains(finding(results, "module"), "the instruction `LDG.E ");
    assert_blamed(results, "ptx", "bank-conflicts");
}

static void a_pipeline_goes_kernel_by_kernel(UNUSED_STATE) {
    struct results *results = recorded("pipeline");
    assert_blamed(results, "default", "atomics");
    assert_contains(finding(results, "default"), "contended, with 88% of the kernels' time");
    assert_int_equal(trial(results, "default")->explain->kernels.items[1].cause, CAUSE_UNCOALESCED);
}

static void operations_and_bytes_are_measured(UNUSED_STATE) {
    struct results *results = recorded("limits");
    assert_true(fabs(trial(results, "compute")->explain->flops / 0x1p32 - 1) < 0.001);
    assert_true(fabs(trial(results, "bandwidth")->explain->bytes / 0x1p29 - 1) < 0.05);
    struct roofline all = roofline_of(test_arena, results->environment.gpu, results->results.items,
                                      results->results.count);
    assert_false(all.counts_flops);
    assert_int_equal(all.points.count, results->results.count);
    struct roofline one =
        roofline_of(test_arena, results->environment.gpu, trial(results, "compute"), 1);
    assert_true(one.counts_flops);
    assert_in_range(100 * one.points.items[0].per_ns / one.peak_per_ns, 80, 100);
}

static const char *drawn(const struct results *results, const char *left, const char *right,
                         size_t columns) {
    const struct result *trials[] = {trial(results, left), trial(results, right)};
    struct diff_view view = {
        .title = "",
        .columns = columns,
        .listings = {results_listing(results, trials[0]), results_listing(results, trials[1])},
        .causes = diff_causes(test_arena, results, trials)};
    struct diff diff = diff_of(test_arena, view.listings, false);
    return diff_draw(test_arena, view, trials, &diff).data;
}

static void diff_has_executions_and_stalls_beside_the_code(UNUSED_STATE) {
    const char *text = drawn(recorded("causes"), "copy", "uncoalesced", 0);
    assert_contains(text, "line 15 reads 32 sectors");
    assert_contains(text, "uncoalesced: 2.1M executions, 8");
    assert_contains(text, "% stalls (memory), at fault: uncoalesced");
    assert_contains(text, "131k     !  LDG.E");
    assert_contains(text, "131k  80%   STG.E");
}

/* The line's 32 loads are the same on both sides, but for their addresses. */
static void diff_never_folds_the_line_at_fault(UNUSED_STATE) {
    for (size_t columns = 0; columns <= 160; columns += 160) {
        const char *text = drawn(recorded("causes"), "padded", "bank-conflicts", columns);
        size_t loads = 0;
        for (const char *at = text; (at = strstr(at, " LDS R")); at++)
            loads++;
        assert_true(loads >= 32);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_classic_slowdowns_get_their_cause_and_line),
        TEST(the_other_limits_get_theirs),
        TEST(sectors_that_a_branch_leaves_part_empty_are_divergence),
        TEST(a_longer_tail_is_the_reason_when_no_work_or_wait_is),
        TEST(a_tail_and_waits_that_each_fall_short_add_up),
        TEST(the_load_is_blamed_and_not_the_instruction_that_waits),
        TEST(a_fault_too_small_for_the_time_is_not_blamed),
        TEST(a_fault_of_8x_is_not_the_reason_for_1000x),
        TEST(a_load_on_memory_that_is_unknown_is_not_taken_for_none),
        TEST(pipelines_are_compared_by_the_step_that_differs),
        TEST(a_very_short_kernel_is_not_blamed_for_what_counting_uses),
        TEST(a_gain_is_explained_too),
        TEST(a_difference_that_the_counters_lack_gets_a_command),
        TEST(the_command_profiles_what_was_timed),
        TEST(without_counters_the_finding_offers_them),
        TEST(without_counts_by_instruction_there_is_a_cause_but_no_line),
        TEST(no_missing_counter_makes_a_fault_or_a_broken_sentence),
        TEST(a_module_without_lines_gets_the_instruction),
        TEST(a_pipeline_goes_kernel_by_kernel),
        TEST(operations_and_bytes_are_measured),
        TEST(diff_has_executions_and_stalls_beside_the_code),
        TEST(diff_never_folds_the_line_at_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
