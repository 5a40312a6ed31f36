#include "prepare/translation_unit.h"

#include <string.h>

/* A program for nvcc on Linux may hide its device code behind macros that NVRTC lacks. Defining
 * them would mislead the toolkit's headers, so the user's tests ask about another that is 1
 * instead. */
static void answer_as_nvcc(struct tokens tokens) {
    static const char always_set[] = "__LP64__";
    FOR_EACH (directive, tokens) {
        if (!token_starts_directive(directive, "if ifdef ifndef elif"))
            continue;
        for (struct token *at = directive; at->kind != TOKEN_END; at++)
            if (token_among(at, "__NVCC__ __linux__ __unix__")) {
                memset((char *)at->start, ' ', at->size);
                at->size = strlen(always_set);
                memcpy((char *)at->start, always_set, at->size);
            }
    }
}

struct unit_file *unit_add_file(struct arena *arena, struct translation_unit *unit,
                                const char *path, struct blob text) {
    struct unit_file *file = NEW(arena, struct unit_file);
    text.data = arena_copy(arena, text.data, text.size);
    *file = (struct unit_file){.path = arena_strdup(arena, path),
                               .text = text,
                               .tokens = tokens_read(arena, text),
                               .index = unit->files.count};
    answer_as_nvcc(file->tokens);
    LIST_ADD(arena, unit->files, file);
    return file;
}

struct unit_file *unit_find_file(const struct translation_unit *unit, const char *path) {
    FOR_EACH (file, unit->files)
        if (text_equal((*file)->path, path))
            return *file;
    return NULL;
}

bool unit_is_boundary(const struct token *token) {
    return token_starts_directive(
        token, "include include_next if ifdef ifndef elif elifdef elifndef else endif");
}
