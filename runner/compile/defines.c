#include "compile/defines.h"

#include <string.h>

#include "compile/diagnostics.h"
#include "compile/tokens.h"

static const char trap_text[] = "#error jitscope_redefined ";

struct pairs defines_all(struct arena *arena, const struct build_request *request) {
    struct pairs all = {0};
    FOR_EACH (define, request->defines)
        LIST_ADD(arena, all,
                 {arena_copy(arena, define->name, strcspn(define->name, "(")), define->value});
    FOR_EACH (option, request->options) {
        if (!text_starts(*option, "-D"))
            continue;
        const char *name = *option + 2, *equals = strchr(name, '=');
        LIST_ADD(arena, all,
                 {arena_copy(arena, name, strcspn(name, "(=")), equals ? equals + 1 : "1"});
    }
    return all;
}

/* Whether the #define at `directive` comes straight after `#ifndef NAME`: the usual default. */
static bool is_default(struct arena *arena, struct tokens tokens, const struct token *directive) {
    return directive - tokens.items >= 4 && token_starts_directive(directive - 4, "ifndef") &&
           token_is(directive - 2, token_text(arena, directive + 2));
}

/* The text with each #define of one of `defines` made an #error; `data` is NULL without any. */
static struct blob with_traps(struct arena *arena, struct blob content, struct pairs defines) {
    struct tokens tokens = tokens_read(arena, content);
    struct text text = {.arena = arena};
    const char *copied = content.data;
    FOR_EACH (token, tokens) {
        if (!token_starts_directive(token, "define") ||
            !pairs_get(defines, token_text(arena, token + 2)) || is_default(arena, tokens, token))
            continue;
        text_append(&text, copied, (size_t)(token->start - copied));
        text_printf(&text, "%s%s ", trap_text, token_text(arena, token + 2));
        copied = token[2].start + token[2].size;
    }
    if (!text.size)
        return (struct blob){0};
    text_append(&text, copied, (size_t)(content.data + content.size - copied));
    return text_blob(&text);
}

static struct blob open_with_traps(void *context, const char *path, struct blob content) {
    const struct job *job = context;
    const struct overlay *inner = &job->pass.overlay;
    if (inner->open)
        content = inner->open(inner->context, path, content);
    if (!content.data || text_starts(path, OVERLAY_FOLDER) ||
        headers_toolkit_name(job->pass.headers, path))
        return content;
    struct blob trapped = with_traps(job->arena, content, defines_all(job->arena, job->request));
    return trapped.data ? trapped : content;
}

/* Only the compiler knows whether a #define is in a live branch, and it warns of neither an #undef
 * before it nor anything under -w. So a suspect is put to it as an #error. */
const char *defines_redefined(const struct job *job) {
    struct arena *arena = job->arena;
    struct pairs defines = defines_all(arena, job->request);
    struct job_files files = job_user_files(job);
    bool suspect = false;
    FOR_EACH (file, files)
        suspect = suspect || (defines.count && with_traps(arena, file->content, defines).data);
    if (!suspect)
        return NULL;
    struct pass probe = job_probe(job);
    struct blob trapped = with_traps(arena, probe.source, defines);
    probe.source = trapped.data ? trapped : probe.source;
    probe.overlay = (struct overlay){open_with_traps, (void *)job};
    struct diagnostics errors = diagnostics_errors(arena, job_run(job, &probe).log);
    FOR_EACH (error, errors) {
        const char *name = strstr(error->message, strchr(trap_text, ' '));
        if (!name || !error->file)
            continue;
        name = strchr(name + 1, ' ') + 1;
        name = arena_copy(arena, name, strcspn(name, " "));
        return arena_printf(arena,
                            "%s: the source defines %s itself, which overrides the value given "
                            "for it; put that line between #ifndef %s and #endif",
                            diagnostics_place(arena, job->request, error->file, error->line), name,
                            name);
    }
    return NULL;
}

static bool is_mentioned(const struct job *job, struct pairs defines, const char *name) {
    /* The header that is built into the compiler cannot be searched. */
    if (name[0] == '_' || tokens_mention(job->source, name))
        return true;
    FOR_EACH (kernel, job->request->kernels)
        if (tokens_mention((struct blob){*kernel, strlen(*kernel)}, name))
            return true;
    FOR_EACH (define, defines)
        if (tokens_mention((struct blob){define->value, strlen(define->value)}, name))
            return true;
    FOR_EACH (header, job->pass.headers->list)
        if (tokens_mention((*header)->content, name))
            return true;
    return text_equal(name, "NDEBUG") && is_mentioned(job, defines, "assert");
}

struct strings defines_unused(const struct job *job) {
    struct pairs defines = defines_all(job->arena, job->request);
    struct strings unused = {0};
    FOR_EACH (define, defines)
        if (!strings_contain(unused, define->name) && !is_mentioned(job, defines, define->name))
            LIST_ADD(job->arena, unused, define->name);
    return unused;
}
