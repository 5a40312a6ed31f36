#include "trials.h"

#include "analysis/merge.h"

/* The baseline and one of two more trials, on a GPU that is `index` times as slow as the first. */
static struct results *shard(int index) {
    struct results *results = trials_new();
    results->environment.gpu->name = arena_printf(test_arena, "GPU %d", index);
    LIST_ADD(test_arena, results->shards, {index, 2, results->environment});
    trials_add(results, "base", 100e3 * index)->shard = index;
    struct result *own =
        trials_add(results, index == 1 ? "one" : "two", 50e3 * index * index * index);
    own->shard = own->index = index;
    results->experiment.trials = 3;
    return results;
}

static struct results *merge(const struct results *a, const struct results *b) {
    struct merge_input inputs[] = {{"a.json", a}, {"b.json", b}};
    return merge_shards(test_arena, inputs, b ? 2 : 1, &test_err);
}

static void each_trial_appears_once_in_plan_order(UNUSED_STATE) {
    const struct results *merged = merge(shard(2), shard(1));
    assert_int_equal(merged->results.count, 3);
    FOR_EACH (result, merged->results)
        assert_int_equal(result->index, result - merged->results.items);
    assert_string_equal(merged->shards.items[1].environment.gpu->name, "GPU 2");
    assert_int_equal(merged->warnings.count, 0);
}

static void a_ratio_stands_beside_the_baseline_of_its_own_gpu(UNUSED_STATE) {
    const struct results *merged = merge(shard(1), shard(2));
    assert_float_equal(results_baseline(merged, &merged->results.items[2])->run->ns, 200e3, 0);
    const char *table = trials_table(merged, (struct overview_options){0});
    assert_lacks(trials_line(table, "saxpy"), "GPU");
    assert_contains(trials_line(table, "two"), "GPU 2 shard 2 400 µs 200 µs 2.00x slower");
}

static void a_baseline_that_failed_in_any_shard_shows(UNUSED_STATE) {
    struct results *second = shard(2);
    second->results.items->status = STATUS_CRASHED;
    const struct results *merged = merge(shard(1), second);
    assert_int_equal(merged->results.items->status, STATUS_CRASHED);
    assert_int_equal(results_baseline(merged, &merged->results.items[1])->status, STATUS_OK);
}

static void warnings_name_their_shards(UNUSED_STATE) {
    struct results *first = shard(1), *second = shard(2);
    LIST_ADD(test_arena, first->warnings, "everywhere");
    LIST_ADD(test_arena, second->warnings, "throttled");
    LIST_ADD(test_arena, second->warnings, "everywhere");
    second->results.count = 1;
    assert_string_equal(
        text_join(test_arena, merge(first, second)->warnings, "|"),
        "everywhere|shard 2: throttled|The shards ran only 2 of the plan's 3 trials.");
}

static void all_but_a_whole_set_of_one_plan_is_refused(UNUSED_STATE) {
    assert_fails_with(merge(shard(2), NULL), "shard 1 of 2 is missing");
    assert_fails_with(merge(shard(1), shard(1)), "shard 1 is given twice");
    assert_fails_with(merge(shard(1), trials_new()), "b.json is not a shard");
    assert_fails_with(merge(merge(shard(1), shard(2)), NULL), "already merged");
    struct results *first = shard(1), *second = shard(2);
    LIST_ADD(test_arena, first->experiment.sources, {"/tile.h", "1"});
    LIST_ADD(test_arena, second->experiment.sources, {"/tile.h", "2"});
    assert_fails_with(merge(first, second), "another version of /tile.h");
    second->shards.items->count = 3;
    assert_fails_with(merge(first, second), "b.json is one of 3");
    second->experiment.plan_hash = "other";
    assert_fails_with(merge(first, second), "different plans");
    second->complete = false;
    assert_fails_with(merge(first, second), "b.json was interrupted");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_trial_appears_once_in_plan_order),
        TEST(a_ratio_stands_beside_the_baseline_of_its_own_gpu),
        TEST(a_baseline_that_failed_in_any_shard_shows),
        TEST(warnings_name_their_shards),
        TEST(all_but_a_whole_set_of_one_plan_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
