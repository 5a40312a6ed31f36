#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "cli/console.h"
#include "engine/engine.h"
#include "experiment/skeleton.h"

static const struct option init_options[] = {
    {"kernel", "NAME", "The kernel to write it for, such as 'reduce<float>'. Default: the first."},
    {"include", "DIR", "A folder to search for headers.", true},
    {"define", "NAME=VALUE", "A macro that the source needs.", true},
    {NULL},
};

/* An experiment's paths start from its own folder, which shows when the output goes to a file. */
static const char *path_to_write(struct arena *arena, const char *path) {
    const char *output = path_absolute(arena, "/proc/self/fd/1");
    if (text_starts(output, "/proc/") || text_starts(output, "/dev/"))
        return path;
    const char *folder = path_folder(arena, output), *absolute = path_absolute(arena, path);
    if (text_starts(absolute, folder) && absolute[strlen(folder)] == '/')
        return absolute + strlen(folder) + 1;
    return text_equal(folder, path_absolute(arena, ".")) ? path : absolute;
}

static bool read_request(const struct arguments *arguments, struct build_request *request,
                         struct error *err) {
    struct arena *arena = arguments->arena;
    const char *path = arguments->operands.items[0];
    struct strings folders = option_values(arguments, "include"),
                   defines = option_values(arguments, "define");
    *request = (struct build_request){.name = path_name(path),
                                      .folder = path_absolute(arena, path_folder(arena, path)),
                                      .kernels = option_values(arguments, "kernel")};
    FOR_EACH (folder, folders) {
        if (!file_is_folder(*folder))
            return error_input(err, "--include: there is no folder %s", *folder);
        LIST_ADD(arena, request->include, path_absolute(arena, *folder));
    }
    FOR_EACH (define, defines) {
        const char *equals = strchrnul(*define, '=');
        struct pair pair = {arena_copy(arena, *define, (size_t)(equals - *define)),
                            *equals ? equals + 1 : "1"};
        if (!text_is_identifier(pair.name))
            return error_input(err, "--define takes NAME=VALUE, not \"%s\"", *define);
        LIST_ADD(arena, request->defines, pair);
    }
    return file_read(arena, path, SOURCE_LIMIT_BYTES, &request->source, err);
}

static enum exit_status init(const struct arguments *arguments) {
    struct arena *arena = arguments->arena;
    struct build_request request;
    struct signature signature;
    struct error err;
    if (!read_request(arguments, &request, &err))
        return console_fail(&err);
    struct engine *engine = engine_create(&(struct engine_options){.no_gpu = true});
    bool ok = engine_signature(engine, arena, request, &signature, &err);
    engine_destroy(engine);
    if (!ok && err.code == ERROR_NAME_A_KERNEL)
        error_input(&err, "%s; init takes that as --kernel", err.message);
    if (!ok)
        return console_fail(&err);
    request.source = unicode_decode(arena, request.source);
    request.name = path_to_write(arena, arguments->operands.items[0]);
    request.include = option_values(arguments, "include");
    FOR_EACH (folder, request.include)
        *folder = path_to_write(arena, *folder);
    return console_finish(skeleton_yaml(arena, &request, &signature));
}

const struct command init_command = {
    .name = "init",
    .operands = "FILE.cu",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print an experiment for a source's kernel, ready to edit.",
    .about = "Save it and run it: jitscope init saxpy.cu > saxpy.yaml && jitscope run saxpy.yaml",
    .options = {init_options},
    .run = init,
};
