#include "engine/inputs.h"

#include "base/file.h"

static void add_compiler(struct arena *arena, struct strings *inputs,
                         const struct compiler *compiler) {
    LIST_ADD(arena, *inputs, compiler->path);
    if (compiler->kind == COMPILER_NVRTC)
        LIST_ADD(arena, *inputs, compilers_builtins(arena, compiler));
    FOR_EACH (folder, compiler->include)
        LIST_ADD(arena, *inputs, path_join(arena, path_absolute(arena, *folder), ""));
}

struct strings inputs_of_plan(struct arena *arena, const struct experiment *experiment,
                              const struct plan *plan, struct strings read,
                              struct compilers compilers) {
    struct strings inputs = {.items = read.items, .count = read.count};
    LIST_ADD(arena, inputs, experiment->path);
    FOR_EACH (compiler, compilers)
        add_compiler(arena, &inputs, compiler);
    FOR_EACH (wanted, plan->compilers) {
        if (strings_contain(inputs, *wanted))
            continue;
        LIST_ADD(arena, inputs, *wanted);
        struct error absent;
        const struct compiler *compiler = compilers_choose(arena, compilers, *wanted, 0, &absent);
        if (compiler)
            add_compiler(arena, &inputs, compiler);
    }
    return inputs;
}

const char *inputs_find(struct strings inputs, const char *path) {
    if (!file_exists(path))
        return NULL;
    struct arena *arena = arena_create();
    const char *absolute = path_absolute(arena, path), *found = NULL;
    FOR_EACH (input, inputs)
        if (!found && text_ends(*input, "/") && text_starts(absolute, *input))
            found = path;
        else if (!found && file_same(*input, path))
            found = *input;
    arena_destroy(arena);
    return found;
}

bool inputs_spared(struct strings inputs, struct pair output, struct error *err) {
    const char *input = inputs_find(inputs, output.value);
    return !input || error_input(err, "--%s would overwrite the input %s", output.name, input);
}
