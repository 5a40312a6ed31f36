#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "building.h"
#include "compile/build_key.h"
#include "store/build_cache.h"

static const char calls[] =
    "__device__ __noinline__ float f(float x) { return 1 / x; }\n"
    "__global__ void k(float *x) { float a[40];\n"
    "  for (int i = 0; i < 40; i++) a[i] = x[i * threadIdx.x];\n  __syncthreads();\n"
    "  for (int i = 0; i < 40; i++) x[i] = f(a[i] * a[39 - i]); }";

static struct build succeed_with(const char *compiler, struct build_request request) {
    struct build build = building_run_with(compiler, request);
    if (build.unsupported) {
        print_message("%s\n", build.failure);
        skip();
    }
    if (build.failure)
        fail_msg("%s\n%s", build.failure, build.figures.log);
    return build;
}

static void use_private_temporary_folder(void) {
    assert_succeeds(file_make_folder("tmp", &test_err));
    setenv("TMPDIR", path_join(test_arena, test_folder, "tmp"), 1);
}

static size_t temporary_files(void) {
    unsetenv("TMPDIR");
    return file_glob(test_arena, "tmp/*").count;
}

static void nvcc_builds_a_program_and_leaves_nothing(UNUSED_STATE) {
    building_compiler("nvcc");
    test_write("a, $b/types.h", "typedef float real;\n");
    struct build_request request = building_request(
        "#ifdef __CUDACC_DEBUG__\n#error debug\n#endif\n"
        "#include <vector>\n#include \"types.h\"\nint main() { std::vector<int> v; }\n"
        "template <class T, int N> __global__ void k(T *values) { *values = N; }");
    request.folder = path_join(test_arena, test_folder, "a, $b");
    request.kernels = WORDS("k<real, 2>");
    request.options = WORDS("-DNEVER_MENTIONED");
    use_private_temporary_folder();
    struct build build = building_run_with("nvcc", request);
    assert_int_equal(temporary_files(), 0);
    assert_null(build.failure);
    assert_string_equal(build.symbols.items[0], "_Z1kIfLi2EEvPT_");
    assert_true(build.code->spill_bytes == 0 && isnan(build.figures.prepare_ns) && build.cacheable);
    assert_int_equal(build.signature.variables.count, 0);
    assert_int_equal(build.figures.unused_defines.count, 1);
    assert_contains(build.ptx.data, ".entry");

    request.purpose = BUILD_SIGNATURE;
    request.kernels = WORDS("k<float, 2>");
    build = succeed_with("nvcc", request);
    assert_string_equal(build.signature.kernels.items[0].parameters.items[0].name, "values");
}

static void nvcc_takes_defines_and_folders_as_text(UNUSED_STATE) {
    const char *header = test_write("x, $HOME `y`/a.h", "");
    struct build_request request = building_request(
        "#include <a.h>\nstatic_assert(sizeof(TEXT) == 19 && SUM(1, 2) == 3, \"\");\n"
        "__global__ void k() {}");
    LIST_ADD(test_arena, request.include, path_folder(test_arena, header));
    LIST_ADD(test_arena, request.defines, {"TEXT", "\"$(true), `true` \\\\\\\"\""});
    LIST_ADD(test_arena, request.defines, {"SUM(a,b)", "(a + b)"});
    succeed_with("nvrtc", request);
    succeed_with("nvcc", request);
}

static void nvcc_failures_name_their_place(UNUSED_STATE) {
    test_write("a.h", "\n#undef N\n#define N 2\n");
    struct build_request request = building_request("\n__global__ void k(int *x) { *x = y; }");
    assert_contains(building_run_with("nvcc", request).failure,
                    "k.cu:2: identifier \"y\" is undefined");
    request.source = test_blob("\n\n#include \"absent.h\"");
    assert_contains(building_run_with("nvcc", request).failure, "k.cu:3: absent.h: No such file");
    request.source = test_blob("#include \"a.h\"\n__global__ void scale() {}");
    request.kernels = WORDS("scael");
    assert_contains(building_run_with("nvcc", request).failure, "did you mean \"scale\"");
    request.options = WORDS("-DN=1");
    assert_contains(building_run_with("nvcc", request).failure, "a.h:3: the source defines N");
}

static void killed_build_leaves_no_program_and_no_file(UNUSED_STATE) {
    struct compiler slow = {COMPILER_NVCC, "nvcc"};
    slow.path = test_write("nvcc", "#!/bin/sh\n[ \"$1\" = --list-gpu-code ] && exec echo sm_90\n"
                                   "(echo >started; sleep 1; echo >survived) &\nwait\n");
    chmod(slow.path, 0700);
    struct toolchain *toolchain = toolchain_open(test_arena, &slow, &test_err);
    assert_succeeds(toolchain);
    use_private_temporary_folder();
    pid_t worker = fork();
    if (!worker) {
        struct build_request request = building_request("");
        setpgid(0, 0);
        toolchain_build(test_arena, toolchain, &request, &(struct build){0});
        _exit(0);
    }
    for (int i = 0; i < 1000 && !file_exists("started"); i++)
        clock_sleep_ms(10);
    size_t during = temporary_files();
    process_kill(worker);
    process_wait(worker);
    clock_sleep_ms(1500);
    assert_int_equal(during, 1);
    assert_int_equal(temporary_files(), 0);
    assert_false(file_exists("survived"));
}

static void relocatable_code_is_linked_and_timed_apart(UNUSED_STATE) {
    struct build_request request = building_request(calls);
    request.options = WORDS("--relocatable-device-code=true");
    struct build build = succeed_with("nvrtc", request);
    assert_true(build.figures.link_ns > 0 && build.code->instructions > 0);
    request.source = test_blob("__device__ void f();\n__global__ void k() { f(); }");
    assert_contains(building_run(request).failure, "Undefined reference");
    request.options = WORDS("--relocatable-device-code=false");
    request.source = test_blob(calls);
    assert_true(isnan(building_succeed(request).figures.link_ns));
}

static void kernel_that_launches_kernels_gets_the_device_runtime(UNUSED_STATE) {
    building_compiler("nvcc"); /* libcudadevrt.a comes with it */
    struct build_request request = building_request(
        "#include <stdio.h>\n__global__ void child() {}\n"
        "__global__ void k(int *x) { child<<<1, 1>>>(); *x = cudaGetLastError(); }");
    request.kernels = WORDS("k");
    request.options = WORDS("--relocatable-device-code=true");
    assert_true(succeed_with("nvrtc", request).figures.link_ns > 0);
}

static void link_time_optimisation_heeds_the_flags(UNUSED_STATE) {
    struct build_request request = building_request(calls);
    request.options = WORDS("-dlto");
    struct build plain = succeed_with("nvrtc", request);
    request.options = WORDS("-dlto", "--use_fast_math");
    assert_true(succeed_with("nvrtc", request).code->instructions < plain.code->instructions);
    request.options = WORDS("-dlto", "--maxrregcount=24");
    struct build tight = succeed_with("nvrtc", request);
    assert_true(plain.code->registers > 24 && tight.code->registers == 24);
    assert_true(tight.code->spill_bytes > 0 && tight.figures.link_ns > 0);
    assert_string_equal(tight.figures.log, "");
    request.arch.is_ptx = true;
    assert_contains(succeed_with("nvrtc", request).image.data, ".entry");
    request.arch.is_ptx = false;
    assert_int_equal(succeed_with("nvcc", request).code->registers, 24);
}

static const char uses_helper[] =
    "extern __device__ float helper(float);\n__global__ void k(float *y) { *y = helper(*y); }";

static void linked_sources_join_the_kernel(UNUSED_STATE) {
    test_write("lib/three.h", "#define THREE FACTOR\n");
    const char *helper =
        test_write("lib/helper.cu",
                   "#include <vector>\n#include \"three.h\"\nint main() { std::vector<int> v; }\n"
                   "__device__ float helper(float v) { return THREE * v; }");
    struct build_request request = building_request(uses_helper);
    request.link = WORDS(helper, "-lcublas");
    request.options = WORDS("-DFACTOR=3");
    struct build apart = succeed_with("nvrtc", request);
    assert_true(apart.cacheable && apart.figures.link_ns > 0 &&
                !apart.figures.unused_defines.count);
    assert_contains(building_notes(apart), "-lcublas was not linked");
    request.options = WORDS("-DFACTOR=5");
    assert_string_not_equal(succeed_with("nvrtc", request).code->hash, apart.code->hash);
    request.options = WORDS("-DFACTOR=3", "-dlto");
    assert_true(succeed_with("nvrtc", request).code->instructions < apart.code->instructions);
    request.purpose = BUILD_SIGNATURE;
    assert_string_equal(
        succeed_with("nvrtc", request).signature.kernels.items->parameters.items->name, "y");
    request.purpose = BUILD_TIMED;
    assert_true(succeed_with("nvcc", request).code->instructions < apart.code->instructions);
}

static void linked_ptx_and_host_libraries(UNUSED_STATE) {
    struct build_request request = building_request(
        "__device__ float helper(float v) { return 3 * v; }\n__global__ void other() {}");
    request.link = WORDS("-lcublas");
    assert_true(isnan(building_succeed(request).figures.link_ns));
    request.options = WORDS("--relocatable-device-code=true");
    request.arch.is_ptx = true;
    const char *ptx = test_write("helper.ptx", building_succeed(request).image.data);
    request = building_request(uses_helper);
    request.kernels = WORDS("k");
    request.link = WORDS(ptx);
    assert_true(succeed_with("nvrtc", request).cacheable);
}

static void link_failures_name_their_cause(UNUSED_STATE) {
    struct build_request request = building_request(uses_helper);
    request.link = WORDS(test_write("helper.cu", "\n__device__ float helper(float) { return w; }"));
    assert_contains(building_run(request).failure, "helper.cu:2: identifier \"w\" is undefined");
    test_write("helper.cu", "__device__ float other(float v) { return v; }");
    assert_contains(building_run(request).failure, "helper");
    request.arch.is_ptx = true;
    assert_contains(building_run(request).failure, "without -dlto");
    request.arch.is_ptx = false;
    request.link = WORDS(test_write("broken.cubin", "no cubin"));
    assert_contains(building_run(request).failure, "broken.cubin");
    request.link = WORDS("absent.cu");
    assert_contains(building_run(request).failure, "absent.cu");
    request.link = WORDS("-l$(true)");
    assert_contains(building_run(request).failure, "no library's name");
}

static bool is_cached(const char *key) {
    return cache_load(test_arena, cache_open(test_arena), key, &(struct build){0});
}

static void nvcc_build_is_cached_until_a_header_or_the_environment_changes(UNUSED_STATE) {
    const struct compiler *nvcc = building_compiler("nvcc");
    setenv("XDG_CACHE_HOME", path_join(test_arena, test_folder, "cache"), 1);
    test_write("second/a.h", "");
    struct build_request request = building_request(
        "#include <a.h>\n#if __has_include(\"b.h\")\n#endif\n__global__ void k() {}");
    request.options = WORDS("-Ifirst", "-Isecond");
    struct build build = succeed_with("nvcc", request);
    const char *key = build_key(test_arena, nvcc, &request);
    assert_succeeds(cache_store(cache_open(test_arena), key, &build, &test_err));
    static const char *const shadows[] = {"first/a.h", "b.h"};
    for (size_t i = 0; i < COUNT_OF(shadows); i++) {
        assert_true(is_cached(key));
        const char *path = test_write(shadows[i], "");
        assert_false(is_cached(key));
        unlink(path);
    }
    test_write("second/a.h", "\n");
    assert_false(is_cached(key));
    setenv("NVCC_APPEND_FLAGS", "-G", 1);
    assert_string_not_equal(build_key(test_arena, nvcc, &request), key);
    unsetenv("NVCC_APPEND_FLAGS");
}

static void memory_counts_the_programs_that_a_worker_starts(UNUSED_STATE) {
    enum { BYTES = 64 << 20 };
    double before = process_resident_bytes(getpid());
    pid_t child = fork();
    if (!child) {
        setpgid(0, 0);
        if (fork() == 0) {
            volatile char *bytes = malloc(BYTES);
            for (size_t at = 0; at < BYTES; at += 1024)
                bytes[at] = 1;
            test_write("filled", "");
        }
        pause();
        _exit(0);
    }
    for (int i = 0; i < 1000 && !file_exists("filled"); i++)
        clock_sleep_ms(10);
    double tree = process_resident_bytes(child), ours = process_resident_bytes(getpid());
    process_kill(child);
    process_wait(child);
    assert_true(tree > BYTES && ours > before + BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(nvcc_builds_a_program_and_leaves_nothing),
        TEST(nvcc_takes_defines_and_folders_as_text),
        TEST(nvcc_failures_name_their_place),
        TEST(killed_build_leaves_no_program_and_no_file),
        TEST(relocatable_code_is_linked_and_timed_apart),
        TEST(kernel_that_launches_kernels_gets_the_device_runtime),
        TEST(link_time_optimisation_heeds_the_flags),
        TEST(linked_sources_join_the_kernel),
        TEST(linked_ptx_and_host_libraries),
        TEST(link_failures_name_their_cause),
        TEST(nvcc_build_is_cached_until_a_header_or_the_environment_changes),
        TEST(memory_counts_the_programs_that_a_worker_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
