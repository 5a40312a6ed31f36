#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "building.h"

static const char plain[] = "__global__ void scale(int n, float *x) { x[threadIdx.x] *= n; }\n";

static const char *failure_of(const char *source, const char *kernel) {
    struct build_request request = building_request(source);
    if (kernel)
        LIST_ADD(test_arena, request.kernels, kernel);
    return building_run(request).failure;
}

static struct build_request with_define(const char *source, const char *name) {
    struct build_request request = building_request(source);
    LIST_ADD(test_arena, request.defines, {name, "4"});
    return request;
}

static void only_kernel_needs_no_name(UNUSED_STATE) {
    struct build build = building_succeed(building_request(plain));
    assert_string_equal(build.symbols.items[0], "_Z5scaleiPf");
    assert_int_equal(build.kind, IMAGE_CUBIN);
    assert_true(build.code->registers > 0 && !build.code->debug && build.code->spill_bytes == 0);
    assert_true(build.figures.ns > 0 && build.figures.cpu_ns > 0);
    assert_true(isnan(build.figures.prepare_ns) && isnan(build.figures.link_ns));
    assert_string_equal(build.figures.log, "");
    assert_true(build.cacheable);
}

static void every_kind_of_name_is_found(UNUSED_STATE) {
    struct build_request request =
        building_request("extern \"C\" __global__ void c() {}\n"
                         "namespace a { __global__ void b() {} }\n"
                         "static __global__ void s() {}\n"
                         "template <class T, int N> __global__ void t(T *x) { *x = N; }\n"
                         "__global__ void o(int) {}\n__global__ void o(float) {}\n");
    request.kernels = WORDS("c", "a::b", "s", "t<float, 8>", "(void (*)(float))o");
    assert_string_equal(text_join(test_arena, building_succeed(request).symbols, " "),
                        "c _ZN1a1bEv _Z1sv _Z1tIfLi8EEvPT_ _Z1of");
}

static void name_that_is_clear_in_the_module_is_enough(UNUSED_STATE) {
    struct build_request request = building_request(
        "__global__ void stale(float);\n__global__ void stale(int) {}\n"
        "namespace ns { __global__ void inner() {} }\ntemplate <int N> __global__ void t() {}");
    request.kernels = WORDS("stale", "t<1>", "inner");
    assert_string_equal(text_join(test_arena, building_succeed(request).symbols, " "),
                        "_Z5stalei _Z1tILi1EEvv _ZN2ns5innerEv");
}

static void missing_kernel_lists_the_others(UNUSED_STATE) {
    const char *source = "namespace ns { __global__ void first() {} }\n"
                         "__global__ void second() {}\n"
                         "template <int N> __global__ void __launch_bounds__(N) third() {}\n"
                         "__device__ void helper() {}\n";
    const char *failure = failure_of(source, "secnod");
    assert_contains(failure, "no kernel \"secnod\"");
    assert_contains(failure, "ns::first");
    assert_contains(failure, "third<...>; did you mean \"second\"?");
    assert_contains(failure_of(source, "frist"), "did you mean \"ns::first\"?");
    assert_contains(failure_of(source, "helper"), "no kernel \"helper\"");
    assert_contains(failure_of(source, "third<float>"),
                    "no instance of the kernel template <int N>");
    assert_contains(failure_of(source, NULL), "has 2 kernels; set `kernel` to one of");
    assert_contains(failure_of("__global__ void o(int) {}\n__global__ void o(float) {}", "o"),
                    "2 kernels are called \"o\"");
}

static void template_without_instance_says_so(UNUSED_STATE) {
    const char *source = "template <typename T> __global__ void fill(T *x) { *x = 1; }";
    assert_contains(failure_of(source, NULL), "(template <typename T>) that nothing instantiates");
    assert_contains(failure_of(source, "fill"), "`kernel: fill<...>`");
    assert_contains(failure_of("", NULL), "has no kernel");
}

static void failure_names_the_users_line(UNUSED_STATE) {
    test_write("sub/a.cuh", "\n__device__ int f() { return 1 +; }\n");
    struct build_request request =
        building_request("#include \"sub/a.cuh\"\n__global__ void k(int *x) { *x = f(); }");
    request.name = "../src/k.cu";
    assert_string_equal(building_run(request).failure,
                        "../src/sub/a.cuh:2: expected an expression\n"
                        "    __device__ int f() { return 1 +; }");
    assert_contains(failure_of("\n\n#error no good\n", NULL), "k.cu:3: #error directive: no good");
    assert_contains(failure_of("__global__ void k(int *x) { __shared__ int a[99999];\n"
                               "a[*x] = 1; __syncthreads(); *x = a[3]; }",
                               NULL),
                    "uses too much shared data");
}

static void redefined_define_fails_at_its_line(UNUSED_STATE) {
    test_write("config.h", "\n\n#undef N\n#define N 8\n");
    const char *kernel = "__global__ void k(int *x) { *x = N; }";
    struct build_request request =
        with_define(arena_printf(test_arena, "\n#define N 4\n%s", kernel), "N");
    request.options = WORDS("-w");
    assert_contains(building_run(request).failure, "k.cu:2: the source defines N itself");
    request = with_define(arena_printf(test_arena, "#include \"config.h\"\n%s", kernel), "N");
    assert_contains(building_run(request).failure, "config.h:4: the source defines N itself");
    building_succeed(with_define(
        arena_printf(test_arena, "#if !defined(N) || N < 1\n#define N 1\n#endif\n%s", kernel),
        "N"));
}

static void define_that_nothing_mentions_is_listed(UNUSED_STATE) {
    test_write("a.h", "#ifdef IN_HEADER\n#endif\n");
    struct build_request request = with_define(
        "#include \"a.h\" // IN_COMMENT\n__global__ void k(int *x) { *x = USED; }", "USED");
    request.options = WORDS("-DIN_HEADER", "-DIN_COMMENT=2", "-DUSE");
    assert_string_equal(
        text_join(test_arena, building_succeed(request).figures.unused_defines, " "),
        "IN_COMMENT USE");
}

static void define_may_have_a_name_that_nvrtc_uses(UNUSED_STATE) {
    struct build_request request = building_request("__global__ void k(T *x) { assert(!x); }");
    request.options = WORDS("-DT=double", "-DNDEBUG");
    struct build build = building_succeed(request);
    assert_string_equal(build.symbols.items[0], "_Z1kPd");
    assert_lacks(build.ptx.data, "assert");
    assert_true(strings_contain(build.figures.options, "-DT=double"));
}

static void log_is_capped_and_shows_ptxas_only_on_request(UNUSED_STATE) {
    struct build_request request = building_request(plain);
    request.options = WORDS("--ptxas-options=-v");
    assert_contains(building_succeed(request).figures.log, "registers");
    struct text noisy = {.arena = test_arena};
    text_repeat(&noisy, "#warning a line that is long enough to fill the log soon\n", 1000);
    text_add(&noisy, plain);
    const char *log = building_succeed(building_request(text_string(&noisy))).figures.log;
    assert_in_range(strlen(log), 60000, 65536);
    assert_contains(log, "is cut");
}

static void arch_that_the_compiler_lacks_is_unsupported(UNUSED_STATE) {
    struct build_request request = building_request(plain);
    request.arch.number = 30;
    struct build build = building_run(request);
    assert_true(build.unsupported);
    assert_contains(build.failure, "sm_30, which needs a CUDA older than 11.0");
    assert_contains(build.failure, building_compiler("nvrtc")->name);
    request.purpose = BUILD_SIGNATURE;
    building_succeed(request);
}

static void purposes_and_ptx_give_what_they_promise(UNUSED_STATE) {
    struct build_request request = building_request(plain);
    const char *hash = building_succeed(request).code->hash;
    request.purpose = BUILD_LINES;
    struct build build = building_succeed(request);
    assert_contains(build.ptx.data, ".loc");
    assert_string_equal(build.code->hash, hash);

    request.purpose = BUILD_SIGNATURE;
    request.options = WORDS("-G", "--dopt=on", "-dlto");
    build = building_succeed(request);
    assert_string_equal(build.signature.kernels.items[0].parameters.items[1].name, "x");
    request.options.count = 0;
    request.source = test_blob("#ifdef __CUDACC_DEBUG__\n#error debug\n#endif");
    assert_int_equal(building_succeed(request).symbols.count, 0);

    request = building_request(plain);
    request.options = WORDS("-G");
    assert_true(building_succeed(request).code->debug);
    request.arch = (struct arch){75, .is_ptx = true};
    build = building_succeed(request);
    assert_true(build.kind == IMAGE_PTX && !build.code);
    assert_contains(build.image.data, ".target sm_75");
}

static void relative_paths_start_at_the_sources_folder(UNUSED_STATE) {
    test_write("src/inc/a.h", "\xef\xbb\xbf#define A 1 // caf\xe9\n");
    test_write("src/b.h", "#define B 2\n");
    test_write("src/empty.h", "");
    struct build_request request =
        building_request("\xef\xbb\xbf#include <a.h>\n#include \"empty.h\"\n__global__ void k(int "
                         "*x) { *x = A + B; }");
    request.folder = arena_printf(test_arena, "%s/src", test_folder);
    request.options = WORDS("-Iinc", "--pre-include=b.h");
    assert_true(isnan(building_succeed(request).figures.prepare_ns));
}

static void including_a_fifo_fails_at_once(UNUSED_STATE) {
    assert_int_equal(mkfifo("pipe.h", 0600), 0);
    assert_contains(failure_of("#include \"pipe.h\"\n__global__ void k() {}", NULL),
                    "pipe.h: it is not a regular file");
}

static void older_nvrtc_builds_and_says_what_it_lacks(UNUSED_STATE) {
    struct build_request request =
        building_request("#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = *x + *x; }");
    struct build build = building_run_with("nvrtc-12.1", request);
    assert_null(build.failure);
    assert_contains(build.ptx.data, "release 12.1");
    assert_true(build.cacheable);
    request.options = WORDS("--minimal");
    assert_contains(building_run_with("nvrtc-12.1", request).failure, "nvrtc-12.1 rejects a flag");
    request.arch.number = 120;
    assert_contains(building_run_with("nvrtc-12.1", request).failure, "needs CUDA 12.8 or later");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_kernel_needs_no_name),
        TEST(every_kind_of_name_is_found),
        TEST(name_that_is_clear_in_the_module_is_enough),
        TEST(missing_kernel_lists_the_others),
        TEST(template_without_instance_says_so),
        TEST(failure_names_the_users_line),
        TEST(redefined_define_fails_at_its_line),
        TEST(define_that_nothing_mentions_is_listed),
        TEST(define_may_have_a_name_that_nvrtc_uses),
        TEST(log_is_capped_and_shows_ptxas_only_on_request),
        TEST(arch_that_the_compiler_lacks_is_unsupported),
        TEST(purposes_and_ptx_give_what_they_promise),
        TEST(relative_paths_start_at_the_sources_folder),
        TEST(including_a_fifo_fails_at_once),
        TEST(older_nvrtc_builds_and_says_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
