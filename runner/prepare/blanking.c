#include "prepare/blanking.h"

#include <string.h>

#include "prepare/shims.h"

enum { SEEN_DROPPED = 1, SEEN_KEPT = 2, SEEN_SEMICOLON = 4, SEEN_CONSTEXPR = 8 };

static char *place_of(const struct blanked *blanked, struct unit_position at) {
    return (char *)blanked->texts[at.file->index].data + (at.first->start - at.file->text.data);
}

static void blank(char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (text[i] != '\n' && text[i] != '\r')
            text[i] = ' ';
}

/* Text that the preprocessor reads twice, or that a macro makes several things of, stays if any of
 * it is kept. */
static void blank_declarations(struct arena *arena, const struct translation_unit *unit,
                               const struct expansion *expansion, struct blanked *blanked) {
    static const unsigned char marks[] = {[FATE_DROPPED] = SEEN_DROPPED,
                                          [FATE_KEPT] = SEEN_KEPT,
                                          [FATE_SEMICOLON] = SEEN_SEMICOLON,
                                          [FATE_CONSTEXPR] = SEEN_CONSTEXPR};
    unsigned char *groups = NEW_ARRAY(arena, unsigned char, expansion->origins.count);
    for (size_t i = 0; i < expansion->tokens.count; i++)
        groups[expansion->groups.items[i]] |= marks[blanked->reachable.fates[i]];
    unsigned char **seen = NEW_ARRAY(arena, unsigned char *, unit->files.count);
    FOR_EACH (file, unit->files)
        seen[(*file)->index] = NEW_ARRAY(arena, unsigned char, (*file)->tokens.count);
    FOR_EACH (origin, expansion->origins)
        seen[origin->at.file->index][origin->at.first - origin->at.file->tokens.items] |=
            groups[origin->group];
    FOR_EACH (file, unit->files)
        FOR_EACH (token, (*file)->tokens) {
            unsigned char mark = seen[(*file)->index][token - (*file)->tokens.items];
            char *text = place_of(blanked, (struct unit_position){.file = *file, .first = token});
            if (mark && !(mark & (SEEN_KEPT | SEEN_CONSTEXPR)))
                blank(text, token->size);
            if (mark == SEEN_SEMICOLON && token_is(token, "}"))
                *text = ';';
            if (mark == SEEN_CONSTEXPR && token_is(token, "const"))
                memcpy(text, "__CX_", token->size); /* see shims/basics.cuh */
        }
}

struct blanked blanking_run(struct arena *arena, const struct translation_unit *unit,
                            const struct expansion *expansion, struct reachable_goal goal) {
    struct blanked blanked = {.texts = NEW_ARRAY(arena, struct blob, unit->files.count),
                              .reachable = reachable_find(arena, expansion->tokens, goal)};
    FOR_EACH (file, unit->files) {
        struct blob text = (*file)->text;
        blanked.texts[(*file)->index] =
            (struct blob){arena_copy(arena, text.data, text.size), text.size};
    }
    blank_declarations(arena, unit, expansion, &blanked);

    struct strings words = blanked.reachable.outside_words, kept = {0};
    bool lost_toolkit_header = false;
    FOR_EACH (include, unit->includes) {
        if (include->kind == INCLUDE_SHIM ||
            (include->kind == INCLUDE_TOOLKIT && shims_keeps(include->name, words))) {
            strings_add_once(arena, &kept, include->name);
            continue;
        }
        const struct token *directive = include->at.first;
        blank(place_of(&blanked, include->at),
              (size_t)(token_directive_end(directive)->start - directive->start));
        lost_toolkit_header |= include->kind != INCLUDE_HOST;
        strings_add_once(arena,
                         include->kind == INCLUDE_MISSING ? &blanked.missing_headers
                                                          : &blanked.host_headers,
                         include->name);
    }
    blanked.prelude = shims_prelude(arena, words, kept, lost_toolkit_header);
    return blanked;
}
