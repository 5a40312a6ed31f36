#include "bind/fit.h"
#include "building.h"

static const char *refusal(const char *attributes, struct shape shape) {
    struct build build = building_succeed(building_request(
        arena_printf(test_arena, "__global__ void %s k(int *y) { *y = 1; }", attributes)));
    struct launch launch = {0};
    LIST_ADD(test_arena, launch.steps, {.kind = STEP_KERNEL, .shape = shape});
    return fit_refusal(test_arena, build.image, build.symbols, &launch);
}

static void launches_that_cannot_work_are_known_from_the_cubin(UNUSED void **state) {
    struct shape shape = {.grid = {6, 1, 1}, .block = {16, 16, 1}, .shared = 227 << 10};
    assert_null(refusal("__launch_bounds__(256) __cluster_dims__(2, 1, 1)", shape));
    assert_contains(refusal("__launch_bounds__(128)", shape), "to 128 threads");
    assert_contains(refusal("__cluster_dims__(4, 1, 1)", shape), "does not divide the grid's 6");
    shape.shared++;
    assert_contains(refusal("", shape), "too much shared memory");
}

static void only_fills_of_shared_buffers_make_data_differ(UNUSED void **state) {
    struct launch a = {0}, b = {0};
    LIST_ADD(test_arena, a.buffers, {.name = "x"});
    LIST_ADD(test_arena, b.buffers, {.name = "scratch", .fills_key = "1"});
    LIST_ADD(test_arena, b.buffers, {.name = "x"});
    assert_null(launch_differing_fill(&a, &b));
    b.buffers.items[1].fills_key = "2";
    assert_string_equal(launch_differing_fill(&a, &b), "x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(launches_that_cannot_work_are_known_from_the_cubin),
        TEST(only_fills_of_shared_buffers_make_data_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
