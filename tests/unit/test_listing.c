#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/toolkits.h"
#include "builder/disassemble.h"
#include "building.h"

static const char source[] = "#include <cooperative_groups.h>\n"
                             "#include \"own.h\"\n"
                             "__device__ __noinline__ float callee(float x) { return x * 3; }\n"
                             "__global__ void unrelated(double *y) { *y += 1; }\n"
                             "__global__ void k(float *y) {\n"
                             "    float x = squared(y[threadIdx.x]);\n"
                             "    x = cooperative_groups::coalesced_threads().shfl(x, 1);\n"
                             "    y[1] = callee(x);\n"
                             "}\n";

static struct listing_input input_of(const char *text) {
    setenv("XDG_CACHE_HOME", test_folder, 1);
    test_write("own.h", "\n__device__ inline float squared(float x) { return fmaf(x, x, 2); }\n");
    struct build_request request = building_request(text);
    request.purpose = BUILD_LINES;
    request.kernels = WORDS("k");
    struct build build = building_succeed(request);
    return (struct listing_input){build.ptx,    build.image,    build.symbols,
                                  request.name, request.source, request.folder};
}

static struct listing listing_of(struct listing_input input) {
    struct listing listing = {0};
    assert_succeeds(listing_make(test_arena, &input, &listing, &test_err));
    return listing;
}

/* "file:line" of the first instruction that has `part`. */
static const char *place_of(const struct listing *listing, struct listing_lines lines,
                            const char *part) {
    FOR_EACH (line, lines)
        if (strstr(line->text, part))
            return arena_printf(test_arena, "%s:%d",
                                path_name(listing->files.items[line->file].path), (int)line->line);
    return "nowhere";
}

static void need_nvdisasm(void) {
    if (!toolkits_program(test_arena, "nvdisasm")) {
        print_message("nvdisasm is not installed\n");
        skip();
    }
}

static void instructions_belong_to_the_innermost_line_that_the_user_wrote(UNUSED_STATE) {
    need_nvdisasm();
    struct listing listing = listing_of(input_of(source));
    assert_null(listing.note);
    assert_int_equal(listing.files.count, 2);
    assert_string_equal(listing.files.items[0].text, source);
    assert_string_equal(place_of(&listing, listing.ptx, "fma.rn.f32"), "own.h:2");
    assert_string_equal(place_of(&listing, listing.sass, "FFMA"), "own.h:2");
    assert_string_equal(place_of(&listing, listing.ptx, "shfl.sync"), "k.cu:7");
    assert_string_equal(place_of(&listing, listing.sass, "SHFL"), "k.cu:7");
    assert_string_equal(place_of(&listing, listing.ptx, "call.uni (retval0), callee, ("), "k.cu:8");
    assert_string_equal(place_of(&listing, listing.sass, "CALL.REL.NOINC callee"), "k.cu:8");
    assert_string_equal(place_of(&listing, listing.ptx, "mul.f32"), "k.cu:3");
    assert_string_equal(place_of(&listing, listing.sass, "FMUL"), "k.cu:3");
    assert_string_equal(place_of(&listing, listing.sass, ", .L_return"), "k.cu:8");
    assert_string_equal(place_of(&listing, listing.ptx, "f64"), "nowhere");
    assert_string_equal(place_of(&listing, listing.sass, "DADD"), "nowhere");
    assert_contains(listing.sass.items[listing.sass.count - 1].text, "RET");
}

static void the_second_disassembly_comes_from_the_cache_unless_it_is_damaged(UNUSED_STATE) {
    need_nvdisasm();
    struct blob cubin = input_of("__global__ void k(int *y) { *y = 1; }").cubin;
    const char *text = listing_disassemble(test_arena, cubin, &test_err);
    assert_contains(text, "STG");
    struct strings entries = file_glob_in(test_arena, test_folder, "jitscope/sass/*");
    assert_int_equal(entries.count, 1);

    /* nvdisasm cannot be run without a place for its input. */
    const char *temporary = getenv("TMPDIR");
    temporary = arena_strdup(test_arena, temporary ? temporary : "/tmp");
    setenv("TMPDIR", path_join(test_arena, test_folder, "absent"), 1);
    const char *cached = listing_disassemble(test_arena, cubin, &test_err);
    assert_succeeds(file_write(entries.items[0], test_blob(text), &test_err));
    const char *damaged = listing_disassemble(test_arena, cubin, &test_err);
    setenv("TMPDIR", temporary, 1);
    assert_string_equal(cached, text);
    assert_null(damaged);
}

static void what_cannot_be_listed_is_explained_and_the_rest_is_kept(UNUSED_STATE) {
    struct listing_input input = input_of("__global__ void k(int *y) { *y = 1; }");
    input.cubin.size = 0;
    struct listing listing = listing_of(input);
    assert_contains(listing.note, "no SASS, because this build is PTX");
    assert_string_equal(place_of(&listing, listing.ptx, "st.global"), "k.cu:1");
    input.cubin = test_blob("not a cubin");
    listing = listing_of(input);
    assert_contains(listing.note, "nvdisasm");
    assert_true(listing.ptx.count > 0 && listing.sass.count == 0);
}

static void a_module_cannot_pull_other_files_into_its_listing(UNUSED_STATE) {
    test_write("notes.txt", "private\n");
    const char *ptx = ".version 8.0\n.target sm_80\n"
                      ".entry k() {\n.loc 1 1 0\nLOOP: bra LOOP; /* ; */\n.loc 2 1 0\nret;\n}\n"
                      ".file 1 \"notes.txt\"\n.file 2 \"caf\\303\\251.cu\"\n";
    test_write("café.cu", "return;\n");
    struct listing listing = listing_of((struct listing_input){
        .ptx = test_blob(ptx), .symbols = WORDS("k"), .folder = test_folder});
    assert_int_equal(listing.files.count, 1);
    assert_int_equal(listing.ptx.count, 4);
    assert_string_equal(listing.ptx.items[2].text, "bra LOOP");
    assert_int_equal(listing.ptx.items[2].line, 0);
    assert_string_equal(place_of(&listing, listing.ptx, "ret"), "café.cu:1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(instructions_belong_to_the_innermost_line_that_the_user_wrote),
        TEST(the_second_disassembly_comes_from_the_cache_unless_it_is_damaged),
        TEST(what_cannot_be_listed_is_explained_and_the_rest_is_kept),
        TEST(a_module_cannot_pull_other_files_into_its_listing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
