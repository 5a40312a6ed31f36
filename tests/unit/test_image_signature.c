#include <inttypes.h>

#include "building.h"
#include "inspect/image.h"
#include "inspect/names.h"

static const char *compiler;

static struct signature signature_of(const char *source) {
    struct build_request request = building_request(source);
    request.purpose = BUILD_SIGNATURE;
    struct build build = building_run_with(compiler, request);
    if (build.failure)
        fail_msg("%s", build.failure);
    return build.signature;
}

/* "name: spelling = leaf@offset:type, ...; ..." */
static const char *described(struct signature signature, const char *name) {
    const struct kernel *kernel = names_find_kernel(test_arena, &signature, name, &test_err);
    assert_succeeds(kernel);
    struct text text = {.arena = test_arena};
    FOR_EACH (parameter, kernel->parameters) {
        text_printf(&text, "%s: %s =", parameter->name ? parameter->name : "-",
                    parameter->spelling ? parameter->spelling : "-");
        FOR_EACH (leaf, parameter->leaves) {
            text_add(&text, " ");
            if (parameter->is_aggregate)
                text_printf(&text, "%s@%" PRId64 ":", leaf->name, leaf->offset);
            text_printf(&text, "%s%s%s", leaf->is_const ? "const " : "",
                        leaf->is_bool ? "bool" : scalar_names[leaf->type],
                        leaf->is_pointer ? "*" : "");
        }
        text_add(&text, "; ");
    }
    return text_string(&text);
}

static void scalars_and_pointers_have_names_and_types(UNUSED_STATE) {
    struct signature signature = signature_of(
        "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
        "typedef float real; struct P { float x, y; }; struct Q { float x; int n; };\n"
        "extern \"C\" __global__ void scalars(char c, bool b, size_t z, real r, int, __half h) {}\n"
        "__global__ void pointers(const real *__restrict__ x, float4 *v, __half2 *h, \n"
        "    __nv_bfloat16 *b, double (*m)[4], void *p, int **pp, P *same, Q *mixed) {\n"
        "    same->x = mixed->n; }\n");
    assert_string_equal(described(signature, "scalars"),
                        "c: char = i8; b: bool = bool; z: size_t = u64; r: real = f32; "
                        "-: int = i32; h: __half = f16; ");
    assert_string_equal(described(signature, "pointers"),
                        "x: const real * = const f32*; v: float4 * = f32*; h: __half2 * = f16*; "
                        "b: __nv_bfloat16 * = bf16*; m: double[4] * = f64*; p: void * = unknown*; "
                        "pp: int ** = unknown*; same: P * = f32*; mixed: Q * = unknown*; ");
}

static void aggregates_are_flattened_or_have_no_leaves(UNUSED_STATE) {
    struct signature signature =
        signature_of("struct Base { char tag; }; struct S : Base { short v[2][2]; double *p; };\n"
                     "struct Bits { unsigned f : 3; }; union U { int a; float b; };\n"
                     "enum E { A }; enum class Small : short { B = -1 }; enum class Byte : "
                     "unsigned char { C };\n"
                     "__global__ void flat(S s, dim3 d) {}\n"
                     "__global__ void odd(Bits b, U u, E e, Small s, Byte y) {}\n");
    assert_string_equal(described(signature, "flat"),
                        "s: S = tag@0:i8 v[0][0]@2:i16 v[0][1]@4:i16 v[1][0]@6:i16 v[1][1]@8:i16 "
                        "p@16:f64*; d: dim3 = x@0:u32 y@4:u32 z@8:u32; ");
    assert_string_equal(described(signature, "odd"),
                        "b: Bits =; u: U =; e: E = i32; s: Small = i16; y: Byte = u8; ");
}

static void templates_packs_namespaces_and_variables_are_named_as_written(UNUSED_STATE) {
    struct signature signature = signature_of(
        "namespace ns { __constant__ float4 table[3]; static __device__ double total;\n"
        "template <class T, int N, class... R> __global__ void reduce(T *p, R... rest) {\n"
        "    total += table[N].x; printf(\"text\"); } }\n"
        "template __global__ void ns::reduce<float, 2, int, char *>(float *, int, char *);\n"
        "namespace { __global__ void hidden(int n) {} }\n"
        "struct Pair { int a[4]; };\n"
        "__global__ void constant(const __grid_constant__ Pair pair, int n) {}\n");
    assert_string_equal(described(signature, "ns::reduce<float, 2, int, char*>"),
                        "p: float * = f32*; rest0: int = i32; rest1: char * = i8*; ");
    assert_string_equal(described(signature, "hidden"), "n: int = i32; ");
    assert_contains(described(signature, "constant"), "; n: int = i32; ");
    assert_int_equal(signature.variables.count, 2);
    FOR_EACH (variable, signature.variables) {
        assert_string_equal(variable->name, variable->is_constant ? "ns::table" : "ns::total");
        assert_int_equal(variable->bytes, variable->is_constant ? 48 : 8);
        assert_int_equal(variable->type, variable->is_constant ? SCALAR_F32 : SCALAR_F64);
    }
}

static void cubin_and_ptx_agree_on_sizes(UNUSED_STATE) {
    struct build_request request = building_request(
        "struct Big { int v[2000]; }; __device__ short counts[5] = {1};\n"
        "__global__ void k(char c, Big big, float *y) { *y = big.v[c] + counts[c]; }");
    struct build build = building_run_with(compiler, request);
    assert_null(build.failure);
    const struct blob images[] = {build.image, build.ptx};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        struct signature signature;
        assert_succeeds(image_signature(test_arena, images[i], &signature, &test_err));
        const struct kernel *kernel = signature.kernels.items;
        assert_int_equal(kernel->parameters.count, 3);
        assert_int_equal(kernel->parameters.items[0].bytes, 1);
        assert_int_equal(kernel->parameters.items[1].bytes, 8000);
        assert_int_equal(kernel->parameters.items[2].bytes, 8);
        assert_int_equal(signature.variables.count, 1);
        assert_int_equal(signature.variables.items->bytes, 10);
    }
}

static void symbols_read_as_the_source_spells_them(UNUSED_STATE) {
    static const char *const names[][2] = {
        {"plain", "plain"},
        {"_Z5saxpyifPKfPf", "saxpy"},
        {"_ZL6hiddenv", "hidden"},
        {"_ZN1a1b1kEv", "a::b::k"},
        {"_ZN2ns6reduceIfLi8EEEvPT_", "ns::reduce<float, 8>"},
        {"_ZN12_GLOBAL__N_11kIiEEvPFT_S1_E", "k<int>"},
        {"__nv_static_5_a_cu___Z2stPf", "st"},
        {"_Z99short", "_Z99short"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(names_source(test_arena, names[i][0]), names[i][1]);
}

int main(void) {
    static const char *const compilers[] = {"nvrtc", "nvrtc-12.1", "nvcc"};
    const struct CMUnitTest with_each_compiler[] = {
        TEST(scalars_and_pointers_have_names_and_types),
        TEST(aggregates_are_flattened_or_have_no_leaves),
        TEST(templates_packs_namespaces_and_variables_are_named_as_written),
        TEST(cubin_and_ptx_agree_on_sizes),
    };
    const struct CMUnitTest without[] = {TEST(symbols_read_as_the_source_spells_them)};
    int failures = cmocka_run_group_tests(without, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        compiler = compilers[i];
        print_message("with %s\n", compiler);
        failures += cmocka_run_group_tests(with_each_compiler, NULL, NULL);
    }
    return failures;
}
