#include <math.h>

#include "building.h"
#include "inspect/image.h"

static const int archs[] = {75, 90, 120};

static struct build build_of(int arch, const char *source, const char *option) {
    struct build_request request = building_request(source);
    request.arch.number = arch;
    request.kernels = WORDS("k");
    request.options = WORDS(option);
    return building_succeed(request);
}

static const char *hash_of(int arch, const char *source, const char *option) {
    return build_of(arch, source, option).code->hash;
}

/* Each filling for the @ in `model` must give different code. */
static void assert_all_differ(const char *model, struct strings fillings, const char *option) {
    struct strings parts = text_split(test_arena, model, '@');
    for (size_t i = 0; i < COUNT_OF(archs); i++) {
        struct strings hashes = {0};
        FOR_EACH (filling, fillings) {
            const char *hash = hash_of(archs[i], text_join(test_arena, parts, *filling), option);
            if (strings_contain(hashes, hash))
                fail_msg("\"%s\" changed nothing on sm_%d in: %s", *filling, archs[i], model);
            LIST_ADD(test_arena, hashes, hash);
        }
    }
}

static void line_information_and_idle_flags_leave_the_hash_alone(UNUSED_STATE) {
    const char *source = "__global__ void k(float *y) { y[threadIdx.x] = sinf(y[0]) / y[1]; }";
    for (size_t i = 0; i < COUNT_OF(archs); i++) {
        const char *plain = hash_of(archs[i], source, NULL);
        assert_string_equal(plain, hash_of(archs[i], source, "-lineinfo"));
        assert_string_equal(plain, hash_of(archs[i], source, "--extra-device-vectorization"));
        assert_string_not_equal(plain, hash_of(archs[i], source, "--use_fast_math"));
    }
}

static void other_kernels_and_the_kernels_name_leave_the_hash_alone(UNUSED_STATE) {
    const char *body = "__device__ int own[2] = {1, 2};\n"
                       "__device__ __noinline__ int twice(int n) { return n * own[n]; }\n"
                       "__global__ void k(int *y) { *y = twice(*y); }";
    const char *crowded =
        arena_printf(test_arena,
                     "__constant__ int table[2] = {3, 4}; __device__ int other[2] = {5, 6};\n"
                     "__global__ void before(int *y) { *y = table[*y] + other[*y]; }\n"
                     "inline namespace renamed { %s }",
                     body);
    for (size_t i = 0; i < COUNT_OF(archs); i++)
        assert_string_equal(hash_of(archs[i], body, NULL), hash_of(archs[i], crowded, NULL));
}

static void a_changed_callee_changes_the_hash(UNUSED_STATE) {
    const char *model = "__device__ __noinline__ float callee(float x) { return x * @; }\n"
                        "__global__ void k(float *y) { *y = callee(*y); }";
    assert_all_differ(model, WORDS("3", "5"), NULL);
    assert_all_differ(model, WORDS("3", "5"), "-G");
}

static void changed_data_changes_the_hash(UNUSED_STATE) {
    static const char *const models[] = {
        "__constant__ int t[2] = {1, @}; __global__ void k(int *y) { *y = t[*y]; }",
        "__constant__ int t[2] = {1, @}; __global__ void k(int *y) { *y = t[1]; }",
        "__device__ int t[2] = {1, @}; __global__ void k(int *y) { *y = t[*y]; }",
        "__device__ int t[2] = {1, @}, *p = t; __global__ void k(int *y) { *y = p[*y]; }",
        "__global__ void k(double *y) { *y = *y * 1.000000000@ + 0.123456789; }",
        "__global__ void k(int *y) { printf(\"@ %d\", *y); }",
        "__global__ void k(int *y) { __shared__ int s[@]; s[*y] = 1; y[1] = s[y[2]]; }",
    };
    for (size_t i = 0; i < COUNT_OF(models); i++)
        assert_all_differ(models[i], WORDS("7", "9"), NULL);
    assert_all_differ("__device__ int a[4], b[4]; __global__ void k(int *y) { *y = @[*y]; }",
                      WORDS("a", "b"), NULL);
}

/* No instruction names the constant bank then: the code reads the bank's address instead. */
static void a_constant_reached_by_pointer_counts_on_every_arch(UNUSED_STATE) {
    struct toolchain *toolchain = toolchain_open(test_arena, building_compiler("nvrtc"), &test_err);
    struct strings names = toolchain_archs(test_arena, toolchain);
    FOR_EACH (name, names) {
        const char *code = "__global__ void k(const int **p) { *p = t; }";
        struct arch arch;
        assert_true(arch_parse(*name, &arch));
        assert_string_not_equal(
            hash_of(arch.number, arena_printf(test_arena, "__constant__ int t[] = {7}; %s", code),
                    NULL),
            hash_of(arch.number, arena_printf(test_arena, "__constant__ int t[] = {9}; %s", code),
                    NULL));
    }
}

static void several_kernels_add_counts_and_take_the_largest_resources(UNUSED_STATE) {
    struct build_request request =
        building_request("extern \"C\" __global__ void a(int *y) { __shared__ int s[64]; s[*y] = "
                         "1; *y = s[y[1]]; }\n"
                         "extern \"C\" __global__ void b(float *y) { *y = sinf(*y); }");
    request.kernels = WORDS("a", "b");
    struct build build = building_succeed(request);
    const struct code *a = image_code(test_arena, build.image, WORDS("a"), NULL, &test_err);
    const struct code *b = image_code(test_arena, build.image, WORDS("b", "b"), NULL, &test_err);
    assert_int_equal(build.code->instructions, a->instructions + b->instructions);
    assert_int_equal(build.code->shared_bytes, 256);
    assert_int_equal(build.code->registers, b->registers);
    assert_true(build.code->spill_bytes == 0 && isnan(a->spill_bytes));
    assert_fails_with(image_code(test_arena, build.image, WORDS("c"), NULL, &test_err), "\"c\"");
}

static void a_debug_cubin_is_told_from_one_with_line_information(UNUSED_STATE) {
    const char *source = "extern \"C\" __global__ void k(int *y) { *y = 1; }";
    struct blob debug = build_of(90, source, "-G").image;
    struct blob lines = build_of(90, source, "-lineinfo").image;
    assert_true(image_code(test_arena, debug, WORDS("k"), NULL, &test_err)->debug);
    assert_false(image_code(test_arena, lines, WORDS("k"), NULL, &test_err)->debug);
}

static void old_architectures_are_counted_but_have_no_mix(UNUSED_STATE) {
    struct build_request request = building_request("__global__ void k(int *y) { *y = 1; }");
    request.arch.number = 70;
    assert_int_equal(building_run_with("nvrtc-12.1", request).code->mix->stores.b32, 1);
    request.arch.number = 60;
    const struct code *code = building_run_with("nvrtc-12.1", request).code;
    assert_null(code->mix);
    assert_in_range(code->instructions, 5, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(line_information_and_idle_flags_leave_the_hash_alone),
        TEST(other_kernels_and_the_kernels_name_leave_the_hash_alone),
        TEST(a_changed_callee_changes_the_hash),
        TEST(changed_data_changes_the_hash),
        TEST(a_constant_reached_by_pointer_counts_on_every_arch),
        TEST(several_kernels_add_counts_and_take_the_largest_resources),
        TEST(a_debug_cubin_is_told_from_one_with_line_information),
        TEST(old_architectures_are_counted_but_have_no_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
