/* From records to phases, kernels and findings. Times here are microseconds from the start. */
#include <math.h>

#include "profile/account.h"
#include "profile/profile_findings.h"
#include "profile/sequence.h"
#include "profile/timeline.h"
#include "support.h"

enum { START_NS = 1000000 };

static struct account *account;
static struct watched_process *process;
static uint32_t correlation;

static uint64_t at(double us) {
    return START_NS + (uint64_t)llround(1000 * us);
}

static void begin_with(struct call_costs costs) {
    account = account_new(test_arena, costs, START_NS);
    process = account_add_process(account, 1);
    correlation = 0;
}

static void begin(double launch_cost_us) {
    begin_with((struct call_costs){.launch_ns = 1000 * launch_cost_us,
                                   .graph_kernel_ns = 1000 * launch_cost_us});
}

static void add(enum record_kind kind, int detail, double start_us, double us, const char *name) {
    account_add_text(account, record_name(name), test_blob(name));
    account_add(account, process,
                &(struct ring_record){.kind = (uint8_t)kind,
                                      .detail = (uint8_t)detail,
                                      .lane = 1,
                                      .start_ns = at(start_us),
                                      .end_ns = at(start_us + us),
                                      .name = record_name(name),
                                      .correlation = correlation,
                                      .bytes = kind == RECORD_COPY ? 1 << 20 : 0});
}

static void call(enum call_kind kind, double start_us, double us) {
    correlation++;
    add(RECORD_CALL, (int)kind, start_us, us, arena_printf(test_arena, "call%d", kind));
}

static void kernel(double start_us, double us) {
    add(RECORD_KERNEL, 0, start_us, us, "k");
}

static const struct profile *finish(double end_us) {
    account_end_process(account, process, at(end_us));
    struct profile *profile = account_close(account, at(end_us));
    profile_findings_add(test_arena, profile);
    double sum_ns = 0;
    for (size_t phase = 0; phase < ACTIVITY_COUNT; phase++)
        sum_ns += profile->phases[phase].ns;
    assert_int_equal(sum_ns, 1000 * end_us);
    return profile;
}

#define assert_phase(profile, phase, us) assert_int_equal((profile)->phases[phase].ns, 1000 * (us))

static const char *rules_of(const struct profile *profile) {
    struct strings rules = {0};
    FOR_EACH (finding, profile->findings)
        LIST_ADD(test_arena, rules, finding->rule);
    return text_join(test_arena, rules, " ");
}

static void each_moment_goes_to_one_phase(UNUSED_STATE) {
    begin(0);
    add(RECORD_OVERHEAD, 0, 100, 10, "");
    call(CALL_INIT, 110, 200);
    call(CALL_CONTEXT, 310, 300);
    add(RECORD_OVERHEAD, 0, 400, 20, "");
    call(CALL_LOAD, 620, 80);
    add(RECORD_JIT, JIT_COMPILED, 630, 60, "");
    call(CALL_LAUNCH, 700, 10);
    add(RECORD_LOADING, 0, 700, 6, "");
    kernel(710, 100);
    call(CALL_ALLOCATE, 720, 30); /* hidden by the kernel */
    call(CALL_WAIT, 760, 55);
    const struct profile *profile = finish(1000);
    static const double wanted_us[ACTIVITY_COUNT] = {
        [ACTIVITY_BEFORE] = 100,  [ACTIVITY_INIT] = 200,   [ACTIVITY_CONTEXT] = 280,
        [ACTIVITY_LOADING] = 26,  [ACTIVITY_JIT] = 60,     [ACTIVITY_KERNELS] = 100,
        [ACTIVITY_LAUNCHING] = 4, [ACTIVITY_WAITING] = 5,  [ACTIVITY_IDLE] = 10,
        [ACTIVITY_AFTER] = 185,   [ACTIVITY_OVERHEAD] = 30};
    for (size_t phase = 0; phase < ACTIVITY_COUNT; phase++)
        assert_phase(profile, phase, wanted_us[phase]);
    assert_int_equal(profile->phases[ACTIVITY_WAITING].calls_ns, 55000);
    assert_int_equal(profile->kernels.items[0].first_load_ns, 86000);
    assert_int_equal(profile->program_ns, 970000);
    assert_string_equal(rules_of(profile), "jit startup");
}

static void overlapping_kernels_count_once_in_the_phases(UNUSED_STATE) {
    begin(0);
    kernel(0, 100);
    kernel(50, 100);
    add(RECORD_COPY, COPY_UPLOAD_PINNED, 120, 50, "");
    const struct profile *profile = finish(170);
    assert_phase(profile, ACTIVITY_KERNELS, 150);
    assert_phase(profile, ACTIVITY_COPIES, 20);
    assert_int_equal(profile->kernels.items[0].total_ns, 200000);
    assert_int_equal(profile->gpu.busy_ns, 150000);
}

/* A launch every `period_us`, whose kernel starts when the call returns. */
static const struct profile *paced_by_the_host(double cost_us, double period_us, double kernel_us) {
    begin(cost_us);
    for (int i = 0; i < 1000; i++) {
        call(CALL_LAUNCH, i * period_us, period_us - 1);
        kernel((i + 1) * period_us - 1, kernel_us);
    }
    return finish(1001 * period_us);
}

static void short_kernels_are_launch_bound(UNUSED_STATE) {
    const struct profile *profile = paced_by_the_host(3, 8, 1);
    assert_string_equal(rules_of(profile), "launch-bound");
    assert_phase(profile, ACTIVITY_OVERHEAD, 3000);
    assert_int_equal(profile->gpu.idle_ns, 999 * 4000);
}

static void idleness_that_profiling_causes_is_not_the_programs(UNUSED_STATE) {
    assert_string_equal(rules_of(paced_by_the_host(0, 8, 5)), "launch-bound");
    const struct profile *profile = paced_by_the_host(3, 8, 5);
    assert_string_equal(rules_of(profile), "");
    assert_int_equal(profile->gpu.idle_ns, 0);
}

static void a_host_that_is_ahead_pays_nothing_for_being_watched(UNUSED_STATE) {
    begin(3);
    for (int i = 0; i < 1000; i++) {
        call(CALL_LAUNCH, i * 8, 7);
        kernel(7 + i * 102, 100);
    }
    call(CALL_WAIT, 8000, 94010);
    call(CALL_ALLOCATE, 110000, 10);
    const struct profile *profile = finish(110010);
    assert_phase(profile, ACTIVITY_OVERHEAD, 3);
    assert_int_equal(profile->gpu.idle_ns, 999 * 2000);
    assert_string_equal(rules_of(profile), "");
}

static void a_graph_costs_by_its_kernels(UNUSED_STATE) {
    begin(2);
    for (int launch = 0; launch < 10; launch++) {
        call(CALL_LAUNCH_GRAPH, launch * 300, 300);
        for (int i = 0; i < 100; i++)
            add(RECORD_KERNEL, 1, (launch + 1) * 300 + i, 1, "k");
    }
    const struct profile *profile = finish(3100);
    assert_phase(profile, ACTIVITY_OVERHEAD, 2000);
    assert_int_equal(profile->gpu.idle_ns, 0);
    assert_int_equal(profile->kernels.items[0].in_graphs, 1000);
}

static void what_watching_adds_between_queued_kernels_is_not_idle(UNUSED_STATE) {
    /* Each pause is 2 µs. A cost beyond that lies in the kernel, whose time is left as it is. */
    for (int in_graph = 0; in_graph < 2; in_graph++) {
        begin_with((struct call_costs){.queued_ns = 1000, .queued_in_graph_ns = 3000});
        call(in_graph ? CALL_LAUNCH_GRAPH : CALL_LAUNCH, 0, 5);
        for (int i = 0; i <= 100; i++)
            add(RECORD_KERNEL, in_graph, 100 + i * 12, 10, "k");
        const struct profile *profile = finish(2000);
        assert_phase(profile, ACTIVITY_OVERHEAD, in_graph ? 200 : 100);
        assert_phase(profile, ACTIVITY_KERNELS, 1010);
        assert_int_equal(profile->gpu.idle_ns, in_graph ? 0 : 100000);
    }
}

static const struct profile *loop_with(enum call_kind kind, double kernel_us) {
    double period_us = kernel_us + 20;
    begin(0);
    for (int i = 0; i < 500; i++) {
        call(CALL_LAUNCH, i * period_us, 5);
        kernel(i * period_us + 5, kernel_us);
        call(kind, i * period_us + 5, kernel_us + 15);
    }
    return finish(500 * period_us);
}

static void allocating_or_waiting_in_a_loop_is_named_when_it_matters(UNUSED_STATE) {
    assert_contains(loop_with(CALL_ALLOCATE, 10)->findings.items[0].text, "allocates or frees");
    assert_contains(loop_with(CALL_WAIT, 10)->findings.items[0].text, "waits for the GPU");
    assert_contains(loop_with(CALL_DOWNLOAD, 10)->findings.items[0].text, "waits for the GPU");
    assert_string_equal(rules_of(loop_with(CALL_ALLOCATE, 1000)), "");
    assert_string_equal(rules_of(loop_with(CALL_WAIT, 1000)), "");
    assert_string_equal(rules_of(loop_with(CALL_ALLOCATE_ASYNC, 10)), "launch-bound");
}

static void allocating_many_buffers_once_is_no_loop(UNUSED_STATE) {
    begin(0);
    kernel(0, 10);
    for (int i = 0; i < 100; i++)
        call(CALL_ALLOCATE, 10 + i * 100, 100);
    kernel(10010, 10);
    assert_string_equal(rules_of(finish(10020)), "");
}

static const struct profile *copying(enum record_copy kind, double kernel_start_us) {
    begin(0);
    kernel(0, 1);
    add(RECORD_COPY, (int)kind, 1, 5000, "");
    kernel(kernel_start_us, 5000);
    return finish(kernel_start_us + 5000);
}

static void transfers_are_named_unless_kernels_hide_them(UNUSED_STATE) {
    assert_contains(copying(COPY_UPLOAD_PAGEABLE, 5001)->findings.items[0].text, "pinned");
    assert_contains(copying(COPY_DOWNLOAD_PINNED, 5001)->findings.items[0].text, "overlap");
    assert_string_equal(rules_of(copying(COPY_UPLOAD_PINNED, 2)), "");
    assert_string_equal(rules_of(copying(COPY_ON_DEVICE, 5001)), "");
}

static void a_first_launch_that_runs_long_is_named(UNUSED_STATE) {
    begin(0);
    kernel(0, 5000);
    for (int i = 0; i < 9; i++)
        kernel(5000 + i * 100, 100);
    assert_contains(finish(5900)->findings.items[0].text,
                    "runs for 5.00 ms, and later ones for 100");
}

static void lost_work_is_not_called_idle(UNUSED_STATE) {
    begin(0);
    call(CALL_LAUNCH, 0, 10);
    kernel(10, 10);
    call(CALL_LAUNCH, 500, 10);
    const struct profile *profile = finish(9000);
    assert_phase(profile, ACTIVITY_IDLE, 480);
    assert_phase(profile, ACTIVITY_UNRECORDED, 8490);
    assert_false(profile->complete);
    assert_contains(profile->warnings.items[0], "1 launch");
}

static void work_that_is_reported_very_late_is_counted_and_mentioned(UNUSED_STATE) {
    begin(0);
    for (int i = 0; i <= SEQUENCE_WINDOW; i++)
        add(RECORD_CALL, CALL_WAIT, i, 1, "w");
    kernel(0, 100000);
    const struct profile *profile = finish(SEQUENCE_WINDOW + 1);
    assert_int_equal(profile->kernels.items[0].total_ns, 100e6);
    assert_contains(profile->warnings.items[0], "100 ms of the GPU's work was reported too late");
    assert_int_equal(profile->timeline.count, TIMELINE_SPANS);
}

static void the_median_of_many_launches_is_of_them_all(UNUSED_STATE) {
    begin(0);
    for (int i = 0; i < 100000; i++)
        kernel(i * 10, i < 40000 ? 1 : 5);
    assert_int_equal(finish(1e6)->kernels.items[0].median_ns, 5000);
}

static void long_names_get_short_labels_that_differ(UNUSED_STATE) {
    begin(0);
    add(RECORD_KERNEL, 0, 0, 2,
        "at::native::each<4, at::native::Add<c10::Half>, std::array<char*, 3>, 1>");
    add(RECORD_KERNEL, 0, 2, 1,
        "at::native::each<4, at::native::Add<c10::Half>, std::array<char*, 3>, 123456789>");
    add(RECORD_KERNEL, 0, 3, 0.5,
        "at::native::each<4, at::native::Add<c10::Half>, std::array<char*, 3>, 123456780>");
    const struct profile_kernel *kernels = finish(4)->kernels.items;
    assert_string_equal(kernels[0].label, "each<4, Add<Half>, array<char*, 3>, 1>");
    assert_string_equal(kernels[1].label, "each<4, Add<Half>, array<char*, 3>, 123…");
    assert_string_equal(kernels[2].label, "each<4, Add<Half>, array<char*, 3>, 123… #2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_moment_goes_to_one_phase),
        TEST(overlapping_kernels_count_once_in_the_phases),
        TEST(short_kernels_are_launch_bound),
        TEST(idleness_that_profiling_causes_is_not_the_programs),
        TEST(a_host_that_is_ahead_pays_nothing_for_being_watched),
        TEST(a_graph_costs_by_its_kernels),
        TEST(what_watching_adds_between_queued_kernels_is_not_idle),
        TEST(allocating_or_waiting_in_a_loop_is_named_when_it_matters),
        TEST(allocating_many_buffers_once_is_no_loop),
        TEST(transfers_are_named_unless_kernels_hide_them),
        TEST(a_first_launch_that_runs_long_is_named),
        TEST(lost_work_is_not_called_idle),
        TEST(work_that_is_reported_very_late_is_counted_and_mentioned),
        TEST(the_median_of_many_launches_is_of_them_all),
        TEST(long_names_get_short_labels_that_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
