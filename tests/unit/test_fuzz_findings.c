/* Inputs that the fuzz targets found, cut down. */
#include "model/json.h"
#include "support.h"

static struct results *read_results(const char *text) {
    return results_from_json(test_arena, "r.json", test_blob(text), &test_err);
}

static void results_without_an_experiment_are_refused(UNUSED_STATE) {
    assert_fails_with(read_results("{\"format\": 1, \"results\": []}"),
                      "experiment.name is missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(results_without_an_experiment_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
