/* The compiler is given each of the user's files cut down to its directives, with an #include of a
 * made-up path wherever a stretch begins. The paths that it then opens tell where it went. */
#include "compile/survey.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "compile/standins.h"

#define MARK_FOLDER OVERLAY_FOLDER "/mark/"

struct survey {
    struct arena *arena;
    struct headers *headers;
    struct unit *unit;
    struct stretch including; /* the #include that is being looked for, if any */
};

/* Not empty: the compiler opens a file only once if it sees that nothing comes of it. */
static const struct blob nothing = {"#undef __jitscope\n", sizeof "#undef __jitscope\n" - 1};

static void add_mark(struct text *text, char kind, const struct unit_file *file,
                     const struct token *token) {
    text_printf(text, "#include \"" MARK_FOLDER "%c%zu-%td\"\n", kind, file->index,
                token - file->tokens.items);
}

static struct blob skeleton(struct arena *arena, const struct unit_file *file) {
    struct text text = {.arena = arena};
    if (!file->tokens.count)
        return nothing;
    add_mark(&text, 's', file, file->tokens.items);
    FOR_EACH (token, file->tokens) {
        bool is_boundary = unit_is_boundary(token);
        if (!is_boundary && !token_starts_directive(token, "define undef") &&
            !(token_starts_directive(token, "pragma") &&
              token_among(token + 2, "once push_macro pop_macro")))
            continue;
        const struct token *end = token_directive_end(token);
        if (token_starts_directive(token, "include include_next"))
            add_mark(&text, 'i', file, token);
        text_printf(&text, "#line %d\n", token->line);
        text_append(&text, token->start, (size_t)(end->start - token->start));
        text_add(&text, "\n");
        if (is_boundary)
            add_mark(&text, 's', file, end + 1);
    }
    return text_blob(&text);
}

static void pass_mark(struct survey *survey, const char *mark) {
    char *dash;
    size_t file = strtoul(mark + 1, &dash, 10), token = *dash ? strtoul(dash + 1, NULL, 10) : 0;
    if (file >= survey->unit->files.count || token > survey->unit->files.items[file]->tokens.count)
        return;
    struct stretch place = {survey->unit->files.items[file]};
    place.first = place.file->tokens.items + token;
    survey->including = mark[0] == 'i' ? place : (struct stretch){0};
    if (mark[0] == 's')
        LIST_ADD(survey->arena, survey->unit->stretches, place);
}

static bool toolkit_has(struct headers *headers, const char *name) {
    FOR_EACH (folder, headers->toolkit)
        if (headers_get(headers, path_join(headers->arena, *folder, name))->content.data)
            return true;
    return false;
}

/* The search for `name` has passed all of the user's folders. */
static struct blob open_outside(struct survey *survey, const char *name) {
    struct blob stand_in = standins_header(survey->arena, name);
    if (!survey->including.file)
        return stand_in;
    enum include_kind kind = stand_in.data                        ? INCLUDE_STAND_IN
                             : standins_is_host_header(name)      ? INCLUDE_HOST
                             : toolkit_has(survey->headers, name) ? INCLUDE_TOOLKIT
                                                                  : INCLUDE_MISSING;
    /* A header in quotes is the user's own, and going on without it could change any macro. */
    if (kind == INCLUDE_MISSING && !token_is(survey->including.first + 2, "<"))
        return (struct blob){0};
    LIST_ADD(survey->arena, survey->unit->includes,
             {kind, arena_strdup(survey->arena, name), survey->including});
    survey->including.file = NULL;
    return stand_in.data ? stand_in : nothing;
}

static struct blob open_file(void *context, const char *path, struct blob content) {
    struct survey *survey = context;
    if (text_starts(path, MARK_FOLDER) && path[strlen(MARK_FOLDER)]) {
        pass_mark(survey, path + strlen(MARK_FOLDER));
        return nothing;
    }
    if (text_equal(path, STAND_IN_PRELUDE))
        return standins_header(survey->arena, "stdlib.h");
    if (text_starts(path, STAND_IN_FOLDER "/"))
        return open_outside(survey, path + strlen(STAND_IN_FOLDER "/"));
    if (!content.data || headers_toolkit_name(survey->headers, path))
        return content;
    const struct unit_file *file = unit_find_file(survey->unit, path);
    return skeleton(survey->arena,
                    file ? file : unit_add_file(survey->arena, survey->unit, path, content));
}

const char *survey_run(const struct job *job, struct pass pass, struct unit *unit) {
    struct arena *arena = job->arena;
    struct survey survey = {arena, pass.headers, unit};
    const char *path = path_join(arena, pass.headers->folder, pass.name);
    pass.source = skeleton(arena, unit_add_file(arena, unit, path, job->source));
    pass.overlay = (struct overlay){open_file, &survey};
    struct pass_result result = job_run(job, &pass);
    return result.succeeded ? NULL : result.log;
}
