#include "compile/build_key.h"

#include <sys/stat.h>

#include "base/hash.h"
#include "compile/nvcc_inputs.h"

static void add_identity(struct text *text, const char *path) {
    struct stat info = {0};
    stat(path, &info);
    text_printf(text, " %lld %lld.%ld", (long long)info.st_size, (long long)info.st_mtim.tv_sec,
                info.st_mtim.tv_nsec);
}

const char *build_key(struct arena *arena, const struct compiler *compiler,
                      const struct build_request *request) {
    struct arena *scratch = arena_create();
    struct text text = {.arena = scratch};
    text_add(&text, JITSCOPE_VERSION);
    /* Two executables of one version may still prepare, inspect or pack a build differently. */
    add_identity(&text, "/proc/self/exe");
    add_identity(&text, compiler->path);
    if (compiler->kind == COMPILER_NVCC)
        nvcc_inputs_identify(&text, compiler, request->options);
    layout_pack(&text, &compiler_layout, compiler);
    layout_pack(&text, &build_request_layout, request);
    const char *key = hash_hex(arena, text_blob(&text));
    arena_destroy(scratch);
    return key;
}
