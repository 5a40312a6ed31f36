#include "trials.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "store/history.h"

static struct results *run_of(double ns) {
    setenv("XDG_STATE_HOME", test_folder, 1);
    struct results *results = trials_new();
    trials_add(results, "release", ns);
    return results;
}

static double last_ns(const struct results *current) {
    const struct results *last = history_last(test_arena, current);
    return last ? last->results.items->run->ns : 0;
}

static struct strings saved_files(void) {
    return file_glob(test_arena, "jitscope/history/*");
}

static void the_last_run_is_of_this_experiment_on_this_gpu_and_whole(UNUSED_STATE) {
    assert_null(history_last(test_arena, run_of(1)));
    struct results *runs[] = {run_of(1), run_of(2), run_of(3), run_of(4), run_of(5), run_of(6)};
    runs[2]->experiment.path = "/src/other.yaml";
    runs[3]->complete = false;
    LIST_ADD(test_arena, runs[4]->shards, {1, 2});
    runs[5]->environment.gpu->uuid = "GPU-2";
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_succeeds(history_save(runs[i], &test_err));
    assert_float_equal(last_ns(runs[0]), 2, 0);
    assert_float_equal(last_ns(runs[5]), 6, 0);
    assert_int_equal(history_of(test_arena, "/src/saxpy.yaml").count, 1);
}

static void listings_and_samples_are_not_kept(UNUSED_STATE) {
    struct results *results = run_of(1);
    LIST_ADD(test_arena, results->listings, {"id"});
    LIST_ADD(test_arena, results->results.items->run->samples_ns, 1.0);
    assert_succeeds(history_save(results, &test_err));
    assert_int_equal(history_last(test_arena, results)->listings.count, 0);
    assert_int_equal(history_last(test_arena, results)->results.items->run->samples_ns.count, 0);
    assert_int_equal(results->results.items->run->samples_ns.count, 1);
}

static void old_runs_go_but_interrupted_ones_push_out_no_whole_one(UNUSED_STATE) {
    for (int i = 1; i <= 4 * HISTORY_RUNS_EACH; i++) {
        struct results *results = run_of(i);
        results->complete = i <= 2 * HISTORY_RUNS_EACH;
        assert_succeeds(history_save(results, &test_err));
    }
    assert_int_equal(saved_files().count, 2 * HISTORY_RUNS_EACH);
    assert_float_equal(last_ns(run_of(0)), 2 * HISTORY_RUNS_EACH, 0);
}

static void the_whole_history_is_bounded_in_runs_and_in_bytes(UNUSED_STATE) {
    struct results *results = run_of(1);
    const char *stranger = test_write("jitscope/history/my-notes.json", "");
    for (int i = 0; i < HISTORY_RUNS + 3; i++) {
        results->experiment.path = arena_printf(test_arena, "/src/%d.yaml", i);
        assert_succeeds(history_save(results, &test_err));
    }
    assert_int_equal(saved_files().count, HISTORY_RUNS + 1);
    assert_int_equal(truncate(saved_files().items[HISTORY_RUNS - 2], HISTORY_BYTES), 0);
    assert_succeeds(history_save(results, &test_err));
    assert_int_equal(saved_files().count, 3);
    assert_true(file_exists(stranger));
}

static void a_damaged_file_is_no_last_run(UNUSED_STATE) {
    assert_succeeds(history_save(run_of(1), &test_err));
    assert_int_equal(truncate(saved_files().items[0], 40), 0);
    assert_null(history_last(test_arena, run_of(2)));
}

static void a_folder_that_cannot_be_made_is_explained(UNUSED_STATE) {
    test_write("jitscope", "a file in the way");
    assert_fails_with(history_save(run_of(1), &test_err), "cannot make the folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_last_run_is_of_this_experiment_on_this_gpu_and_whole),
        TEST(listings_and_samples_are_not_kept),
        TEST(old_runs_go_but_interrupted_ones_push_out_no_whole_one),
        TEST(the_whole_history_is_bounded_in_runs_and_in_bytes),
        TEST(a_damaged_file_is_no_last_run),
        TEST(a_folder_that_cannot_be_made_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
