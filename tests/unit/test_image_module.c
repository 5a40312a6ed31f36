#include "base/file.h"
#include "base/process.h"
#include "base/toolkits.h"
#include "building.h"
#include "inspect/image.h"

static const char source[] = "namespace ns { template <class T, unsigned N>\n"
                             "__global__ void scale(T *y) { *y *= N; }\n"
                             "template __global__ void scale<float, 8>(float *); }\n"
                             "__global__ void twin(int *y) { *y = 1; }\n"
                             "__global__ void twin(float *y) { *y = 1; }\n";

static struct build build;
static struct module_target target;

static struct build compiled(int arch) {
    struct build_request request = building_request(source);
    request.kernels = WORDS("ns::scale<float, 8>");
    request.arch.number = arch;
    return building_succeed(request);
}

static bool describe(struct blob module, const char *kernel, int capability) {
    return image_as_build(test_arena, module, WORDS(kernel), capability, &build, &target,
                          &test_err);
}

static void a_kernel_is_found_by_any_of_its_names(UNUSED_STATE) {
    struct build made = compiled(90);
    struct strings names = WORDS("ns::scale<float,8>", "scale", made.symbols.items[0]);
    FOR_EACH (name, names) {
        assert_succeeds(describe(made.image, *name, 90));
        assert_null(build.failure);
        assert_string_equal(build.code->hash, made.code->hash);
    }
    assert_succeeds(describe(made.image, "scael", 90));
    assert_contains(build.failure, "no kernel \"scael\"; it has ");
    assert_succeeds(describe(made.image, "twin", 90));
    assert_contains(build.failure, "name one by its symbol: _Z4twin");
    assert_succeeds(describe(made.image, NULL, 90));
    assert_contains(build.failure, "has 3 kernels");
}

static void a_cubin_runs_on_its_own_generation_and_ptx_on_any_later(UNUSED_STATE) {
    struct build made = compiled(80);
    assert_succeeds(describe(made.image, "scale", 86));
    assert_true(target.runs && build.kind == IMAGE_CUBIN && target.arch.number == 80);
    assert_succeeds(describe(made.image, "scale", 90));
    assert_false(target.runs);
    assert_succeeds(describe(made.ptx, "scale", 90));
    assert_true(target.runs && build.kind == IMAGE_PTX);
    assert_null(build.code);
}

static struct blob fat_binary(const char *compression) {
    const char *program = toolkits_program(test_arena, "fatbinary");
    if (!program) {
        print_message("fatbinary is not installed\n");
        skip();
    }
    struct build old = compiled(80);
    assert_succeeds(file_write("80.cubin", old.image, &test_err));
    assert_succeeds(file_write("80.ptx", old.ptx, &test_err));
    assert_succeeds(file_write("86.cubin", compiled(86).image, &test_err));
    struct process_output output;
    assert_succeeds(process_capture(test_arena,
                                    WORDS(program, "--create=k.fatbin", "--compress-all",
                                          compression, "--image3=kind=elf,sm=80,file=80.cubin",
                                          "--image3=kind=elf,sm=86,file=86.cubin",
                                          "--image3=kind=ptx,sm=80,file=80.ptx"),
                                    60, &output, &test_err));
    if (output.wait_status != 0) {
        print_message("this fatbinary is too old: %s\n", output.errors.data);
        skip();
    }
    struct blob module;
    assert_succeeds(file_read(test_arena, "k.fatbin", 1 << 20, &module, &test_err));
    return module;
}

static void a_fat_binary_gives_the_entry_that_the_driver_would_pick(UNUSED_STATE) {
    struct strings modes =
        WORDS("--compress-mode=none", "--compress-mode=speed", "--compress-mode=size");
    FOR_EACH (mode, modes) {
        struct blob module = fat_binary(*mode);
        assert_succeeds(describe(module, "scale", 89));
        assert_true(target.runs && build.kind == IMAGE_FATBIN && build.image.data == module.data);
        assert_string_equal(build.code->arch, "sm_86");
        assert_succeeds(describe(module, "scale", 90));
        assert_true(target.runs && target.arch.is_ptx && !build.code);
        assert_contains(arena_copy(test_arena, build.ptx.data, build.ptx.size), ".entry");
        assert_succeeds(describe(module, "scale", 75));
        assert_false(target.runs);
        module.size /= 2;
        assert_fails_with(describe(module, "scale", 89), "cut short");
    }
}

static void other_files_are_refused_by_name(UNUSED_STATE) {
    struct blob self, cubin = compiled(90).image;
    assert_succeeds(file_read(test_arena, "/bin/sh", 1 << 24, &self, &test_err));
    assert_fails_with(describe(self, NULL, 90), "an ELF file, but not");
    assert_fails_with(describe(test_blob(source), NULL, 90), "not a cubin, a fat binary or PTX");
    assert_fails_with(describe((struct blob){0}, NULL, 90), "not a cubin, a fat binary or PTX");
    cubin.size /= 2;
    assert_fails_with(describe(cubin, NULL, 90), "cut short");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_is_found_by_any_of_its_names),
        TEST(a_cubin_runs_on_its_own_generation_and_ptx_on_any_later),
        TEST(a_fat_binary_gives_the_entry_that_the_driver_would_pick),
        TEST(other_files_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
