#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "building.h"
#include "compile/build_key.h"
#include "compile/signatures.h"
#include "store/build_cache.h"

static const char some_key[] = "0123456789abcdef0123456789abcdef";
static const struct build some_build = {.image = {"code", 4}, .cacheable = true};

static struct cache *new_run(void) {
    setenv("XDG_CACHE_HOME", path_join(test_arena, test_folder, "cache"), 1);
    return cache_open(test_arena);
}

static const char *key_of(struct build_request request) {
    return build_key(test_arena, building_compiler("nvrtc"), &request);
}

static bool hits(const char *key) {
    struct build build;
    return cache_load(test_arena, new_run(), key, &build);
}

/* Builds and stores, and checks that the next run would hit. */
static const char *store(struct build_request request) {
    struct build build = building_succeed(request);
    assert_succeeds(cache_store(new_run(), key_of(request), &build, &test_err));
    assert_true(hits(key_of(request)));
    return key_of(request);
}

static void hit_has_the_original_time_and_code(UNUSED_STATE) {
    struct build_request request = building_request("__global__ void k(int *x) { *x = 1; }");
    struct build built = building_succeed(request), loaded;
    assert_false(hits(key_of(request)));
    assert_succeeds(cache_store(new_run(), key_of(request), &built, &test_err));
    assert_true(cache_load(test_arena, new_run(), key_of(request), &loaded));
    assert_true(loaded.figures.cached && loaded.figures.ns == built.figures.ns);
    assert_memory_equal(loaded.image.data, built.image.data, built.image.size);
    request.options = WORDS("-G");
    assert_false(hits(key_of(request)));
}

static void edited_or_shadowed_header_is_a_miss(UNUSED_STATE) {
    test_write("far/value.h", "#define VALUE 1\n");
    assert_succeeds(file_make_folder("near/value.h", &test_err));
    struct build_request request = building_request("#define NAME \"value.h\"\n#include NAME\n"
                                                    "#if __has_include(<extra.h>)\n#endif\n"
                                                    "__global__ void k(int *x) { *x = VALUE; }");
    request.options = WORDS("-Inear", "-Ifar");
    const char *changes[] = {"far/value.h", "near/value.h", "value.h", "far/extra.h"};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *key = store(request);
        test_write("unrelated.h", changes[i]);
        assert_true(hits(key));
        rmdir(changes[i]);
        test_write(changes[i], "#define VALUE 2\n");
        assert_false(hits(key));
    }
    const char *key = store(request);
    assert_int_equal(unlink("far/extra.h"), 0);
    assert_false(hits(key));
}

static void header_edited_before_the_store_is_a_miss(UNUSED_STATE) {
    test_write("a.h", "#define A 1\n");
    struct build_request request =
        building_request("#include \"a.h\"\n__global__ void k(int *x) { *x = A; }");
    struct build build = building_succeed(request);
    test_write("a.h", "#define A 2\n");
    assert_succeeds(cache_store(new_run(), key_of(request), &build, &test_err));
    assert_false(hits(key_of(request)));
}

static void source_that_reads_the_clock_is_not_cached(UNUSED_STATE) {
    struct build_request request = building_request("__global__ void k() { printf(__TIME__); }");
    struct build build = building_succeed(request);
    assert_succeeds(cache_store(new_run(), key_of(request), &build, &test_err));
    assert_false(hits(key_of(request)));
}

static void damaged_entry_is_a_miss(UNUSED_STATE) {
    assert_succeeds(cache_store(new_run(), some_key, &some_build, &test_err));
    const char *path = file_glob(test_arena, "cache/jitscope/builds/*/*").items[0];
    struct blob whole;
    assert_succeeds(file_read(test_arena, path, 1 << 20, &whole, &test_err));
    for (size_t at = 0; at < whole.size; at += 3) {
        char *flipped = arena_copy(test_arena, whole.data, whole.size);
        flipped[at] ^= 1;
        assert_succeeds(file_write(path, (struct blob){flipped, whole.size}, &test_err));
        assert_false(hits(some_key));
        assert_succeeds(file_write(path, (struct blob){whole.data, at}, &test_err));
        assert_false(hits(some_key));
    }
    assert_succeeds(file_write(path, whole, &test_err));
    assert_true(hits(some_key));
}

static void reader_never_sees_half_of_a_write(UNUSED_STATE) {
    assert_succeeds(cache_store(new_run(), some_key, &some_build, &test_err));
    pid_t writer = fork();
    bool ok = true;
    for (int i = 0; i < 300; i++)
        ok = ok && cache_store(new_run(), some_key, &some_build, &test_err) && hits(some_key);
    if (!writer)
        _exit(!ok);
    int status;
    waitpid(writer, &status, 0);
    assert_true(ok && status == 0);
}

static void failed_write_is_reported(UNUSED_STATE) {
    test_write("cache", "a file where the folder belongs");
    assert_fails_with(cache_store(new_run(), some_key, &some_build, &test_err), "cannot make");
}

static void least_recently_used_entries_go_first(UNUSED_STATE) {
    struct cache *cache = new_run();
    assert_succeeds(cache_store(cache, some_key, &some_build, &test_err));
    const char *entry = file_glob(test_arena, "cache/jitscope/builds/*/*").items[0];
    const char *older = test_write("cache/jitscope/builds/0/older", "");
    const char *newer = test_write("cache/jitscope/builds/0/newer", "");
    const char *paths[] = {entry, older, newer};
    for (int i = 0; i < 3; i++) {
        assert_true(i == 0 || truncate(paths[i], 40 << 20) == 0);
        assert_int_equal(utimensat(AT_FDCWD, paths[i], (struct timespec[]){{i}, {i}}, 0), 0);
    }
    assert_true(hits(some_key));
    cache_trim(cache);
    assert_true(hits(some_key) && file_exists(newer) && !file_exists(older));
}

static bool shares_signature(const char *source, const char *kernel) {
    const struct compiler compiler = {.path = "/none"};
    struct build_request a = building_request(source), b = a;
    LIST_ADD(test_arena, a.defines, {"N", "8"});
    LIST_ADD(test_arena, b.defines, {"N", "16"});
    if (kernel)
        a.kernels = b.kernels = text_split(test_arena, kernel, ';');
    b.options = WORDS("-G");
    b.arch.number = 75;
    return text_equal(signatures_key(test_arena, &compiler, &a),
                      signatures_key(test_arena, &compiler, &b));
}

static void signature_is_shared_only_when_no_define_can_change_it(UNUSED_STATE) {
    assert_true(shares_signature("#include <cuda_fp16.h>\nconstexpr int tile = N;\n"
                                 "extern \"C\" __global__ void __launch_bounds__(N)\n"
                                 "k(size_t n, const half *__restrict__ a, unsigned) {\n"
                                 "#if N > 8\n#endif\n}",
                                 NULL));
    assert_true(shares_signature("__global__ void a(int n) {} __global__ void b() {}", "b"));
    static const char *const doubtful[] = {
        "__global__ void k(int N) {}",
        "__global__ void k(float a[N]) {}",
        "struct S { int a[N]; }; __global__ void k(S s) {}",
        "typedef cond<N>::type half; __global__ void k(half h) {}",
        "typedef struct { int a[N]; } half; __global__ void k(half h) {}",
        "#if N > 8\n#define float double\n#endif\n__global__ void k(float x) {}",
        "#if N > 8\n__global__ void k(int x) {}\n#else\n__global__ void k(float x) {}\n#endif",
        "__global__ void k(int x\n#if N > 8\n, int y\n#endif\n) {}",
        "#include \"types.h\"\n__global__ void k(float x) {}",
        "#define KERNEL __global__\nKERNEL void j(T<N> x) {} __global__ void k(int x) {}",
        "namespace N { __global__ void k(int x) {} }",
        "template <class half = T<N>> __global__ void k(half x) {}",
    };
    for (size_t i = 0; i < COUNT_OF(doubtful); i++)
        if (shares_signature(doubtful[i], NULL))
            fail_msg("shared: %s", doubtful[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(hit_has_the_original_time_and_code),
        TEST(edited_or_shadowed_header_is_a_miss),
        TEST(header_edited_before_the_store_is_a_miss),
        TEST(source_that_reads_the_clock_is_not_cached),
        TEST(damaged_entry_is_a_miss),
        TEST(reader_never_sees_half_of_a_write),
        TEST(failed_write_is_reported),
        TEST(least_recently_used_entries_go_first),
        TEST(signature_is_shared_only_when_no_define_can_change_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
