#include "building.h"

#include "base/map.h"

static struct arena *lasting;
static struct map toolchains;

const struct compiler *building_compiler(const char *wanted) {
    static struct compilers found;
    if (!lasting) {
        toolchains.arena = lasting = arena_create();
        found = compilers_find(lasting);
    }
    const struct compiler *compiler = compilers_choose(lasting, found, wanted, 0, &test_err);
    if (!compiler) {
        print_message("%s\n", test_err.message);
        skip();
    }
    return compiler;
}

struct build_request building_request(const char *source) {
    return (struct build_request){
        .name = "k.cu", .folder = test_folder, .source = test_blob(source), .arch = {90}};
}

struct build building_run_with(const char *compiler, struct build_request request) {
    const struct compiler *chosen = building_compiler(compiler);
    struct toolchain *toolchain = map_get(&toolchains, chosen->path);
    if (!toolchain) {
        toolchain = toolchain_open(lasting, chosen, &test_err);
        assert_succeeds(toolchain);
        map_put(&toolchains, chosen->path, toolchain);
    }
    struct build build;
    toolchain_build(test_arena, toolchain, &request, &build);
    return build;
}

struct build building_run(struct build_request request) {
    return building_run_with("nvrtc", request);
}

struct build building_succeed(struct build_request request) {
    struct build build = building_run(request);
    if (build.failure)
        fail_msg("%s\n%s", build.failure, build.figures.log);
    return build;
}

const char *building_notes(struct build build) {
    return text_join(test_arena, build.figures.notes, "\n");
}
