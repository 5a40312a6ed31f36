/* The names of our metrics, against the lists in NVIDIA's CUPTI, which need no GPU. */
#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "counters/metrics.h"
#include "counters/patching.h"
#include "gpu/trace.h"
#include "support.h"

static const char *const chips[] = {"TU102", "TU106", "GA100", "GA102",
                                    "AD102", "GH100", "GB100", "GB202"};

static const char *cupti_path(void) {
    struct strings paths = trace_libraries(test_arena, 13000);
    LIST_ADD(test_arena, paths, SOURCE_ROOT "/.deps/headers/nvidia/cu13/lib/libcupti.so.13");
    FOR_EACH (path, paths)
        if (text_ends(*path, ".13") && file_exists(*path))
            return *path;
    skip();
    return NULL;
}

static struct profiler *bind_cupti(const char *path) {
    struct profiler *profiler = NEW(test_arena, struct profiler);
    profiler->gpu = NEW(test_arena, struct gpu);
    assert_true(profiler_bind(profiler, path, &test_err));
    return profiler;
}

/* It runs first, since a process keeps the first such library that it opens. */
static void a_cupti_off_the_loaders_path_gets_its_own_metrics(UNUSED_STATE) {
    const char *folder = path_folder(test_arena, cupti_path()), *metrics = "libnvperf_host.so";
    assert_int_equal(symlink(cupti_path(), "libcupti.so.13"), 0);
    assert_int_equal(symlink(path_join(test_arena, folder, metrics), metrics), 0);
    struct profiler *profiler = bind_cupti(path_join(test_arena, test_folder, "libcupti.so.13"));
    struct metric_set set;
    profiler->chip = chips[0];
    assert_true(metrics_choose(test_arena, profiler, true, &set));
    struct link_map *opened;
    assert_int_equal(dlinfo(dlopen(metrics, RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &opened), 0);
    assert_string_equal(opened->l_name, path_join(test_arena, test_folder, metrics));
}

static void every_chip_from_turing_to_blackwell_has_every_counter(UNUSED_STATE) {
    struct profiler *profiler = bind_cupti(cupti_path());
    for (size_t chip = 0; chip < COUNT_OF(chips); chip++) {
        struct metric_set set;
        profiler->chip = chips[chip];
        assert_true(metrics_choose(test_arena, profiler, true, &set));
        struct counters *counters = layout_new(test_arena, &counters_layout);
        metrics_store(&set, NEW_ARRAY(test_arena, double, set.names.count), counters);
        for (size_t i = 0; i < counters_layout.count; i++)
            if (isnan(*(double *)((char *)counters + counters_layout.fields[i].offset)))
                fail_msg("%s lacks %s", chips[chip], counters_layout.fields[i].name);
        /* Otherwise its products of halves would count twice. */
        assert_false(strings_contain(set.names, "sm__ops_path_tensor_src_fp16.sum") &&
                     strings_contain(set.names, "sm__ops_path_tensor_src_fp16_dst_fp32.sum"));
    }
}

static void and_every_count_by_instruction(UNUSED_STATE) {
    struct profiler *profiler = bind_cupti(cupti_path());
    for (size_t chip = 0; chip < COUNT_OF(chips); chip++) {
        struct patcher patcher = {.profiler = profiler, .arena = test_arena};
        profiler->chip = chips[chip];
        assert_true(patching_choose(&patcher));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_cupti_off_the_loaders_path_gets_its_own_metrics),
        TEST(every_chip_from_turing_to_blackwell_has_every_counter),
        TEST(and_every_count_by_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
