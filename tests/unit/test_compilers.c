#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "building.h"

static void install_nvrtc(const char *folder, const char *library, const char *version) {
    test_write(arena_printf(test_arena, "%s/libnvrtc.so.%s", folder, library), "");
    test_write(arena_printf(test_arena, "%s/libnvrtc-builtins.so.%s", folder, version), "");
}

/* A toolkit, a conda prefix and a folder of wheels, with versions that no machine has. */
static struct compilers install_all(void) {
    install_nvrtc("kit[1]/lib64", "31.2.40", "31.2");
    test_write("kit[1]/include/vector_types.h", "");
    test_write("kit[1]/include/cccl/cuda/version", "");
    test_write("kit[1]/include/cuda_runtime_api.h", "#define CUDART_VERSION  31020\n");
    chmod(test_write("kit[1]/bin/nvcc", ""), 0700);
    install_nvrtc("conda/lib", "30.9.1", "30.9");
    test_write("conda/targets/x86_64-linux/include/vector_types.h", "");
    install_nvrtc("wheels/nvidia/cuda_nvrtc/lib", "30", "30.1");
    test_write("wheels/nvidia/cuda_runtime/include/vector_types.h", "");
    setenv("JITSCOPE_TOOLKITS", "wheels:conda:kit[1]", 1);
    setenv("JITSCOPE_TOOLKITS_ONLY", "1", 1);
    struct compilers found = compilers_find(test_arena);
    /* Leave out the checkout's own. */
    while (found.count && found.items[found.count - 1].version < 30000)
        found.count--;
    return found;
}

static const struct compiler *choose(const char *wanted, int64_t driver_version) {
    return compilers_choose(test_arena, install_all(), wanted, driver_version, &test_err);
}

static const char *chosen(const char *wanted, int64_t driver_version) {
    const struct compiler *compiler = choose(wanted, driver_version);
    return compiler ? compiler->name : test_err.message;
}

static void each_compiler_has_its_own_headers(UNUSED_STATE) {
    struct compilers found = install_all();
    static const char *const expected[][2] = {{"nvrtc-31.2", "kit[1]/include/cccl"},
                                              {"nvcc-31.2", "kit[1]/include/cccl"},
                                              {"nvrtc-30.9", "conda/targets/x86_64-linux/include"},
                                              {"nvrtc-30.1", "wheels/nvidia/cuda_runtime/include"}};
    assert_int_equal(found.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(found.items[i].name, expected[i][0]);
        assert_contains(text_join(test_arena, found.items[i].include, " "), expected[i][1]);
    }
}

static void default_is_the_newest_that_suits_the_driver(UNUSED_STATE) {
    assert_string_equal(chosen("nvrtc", 0), "nvrtc-31.2");
    assert_string_equal(chosen("nvrtc", 30090), "nvrtc-30.9");
    assert_string_equal(chosen("nvrtc", 30040), "nvrtc-30.1");
    assert_string_equal(chosen("nvrtc", 30000), "nvrtc-30.9");
    assert_contains(chosen("nvrtc", 12040), "too new for this driver, which supports CUDA 12.4");
}

static void compiler_is_chosen_by_version_or_path(UNUSED_STATE) {
    assert_string_equal(chosen("nvrtc-30", 0), "nvrtc-30.9");
    assert_string_equal(chosen("nvrtc-31.2", 30000), "nvrtc-31.2");
    assert_string_equal(chosen("nvcc", 0), "nvcc-31.2");
    static const char *const paths[][2] = {{"conda", "nvrtc-30.9"},
                                           {"wheels", "nvrtc-30.1"},
                                           {"kit[1]/lib64/libnvrtc.so.31.2.40", "nvrtc-31.2"},
                                           {"kit[1]/bin/nvcc", "nvcc-31.2"},
                                           {"kit[1]/bin", "holds no libnvrtc"},
                                           {"nowhere", "does not exist"}};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_contains(chosen(path_join(test_arena, test_folder, paths[i][0]), 0), paths[i][1]);
}

static void missing_or_broken_compiler_says_what_to_do(UNUSED_STATE) {
    assert_fails_with(choose("nvrtc-12.4", 0), "pip install \"nvidia-cuda-nvrtc-cu12==12.4.*\"");
    assert_int_equal(test_err.kind, ERROR_MACHINE);
    assert_fails_with(choose("nvrtc-3", 0), "found: nvrtc-31.2, nvcc-31.2");
    assert_fails_with(toolchain_open(test_arena, choose("nvrtc", 0), &test_err),
                      "cannot load nvrtc-31.2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_compiler_has_its_own_headers),
        TEST(default_is_the_newest_that_suits_the_driver),
        TEST(compiler_is_chosen_by_version_or_path),
        TEST(missing_or_broken_compiler_says_what_to_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
