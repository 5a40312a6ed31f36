#include "compile/defines.h"

#include <string.h>

#include "compile/nvcc.h"
#include "compile/tokens.h"

#define TRAP "jitscope_redefined "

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
        text_printf(&text, "#error " TRAP "%s ", token_text(arena, token + 2));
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

static bool find_by_traps(const struct job *job, struct pairs defines, struct diagnostic *found) {
    struct arena *arena = job->arena;
    struct pass probe = job_probe(job);
    struct blob trapped = with_traps(arena, probe.source, defines);
    probe.source = trapped.data ? trapped : probe.source;
    probe.overlay = (struct overlay){open_with_traps, (void *)job};
    struct diagnostics errors = diagnostics_errors(arena, job_run(job, &probe).log);
    FOR_EACH (error, errors) {
        const char *name = strstr(error->message, TRAP);
        if (!name || !error->file)
            continue;
        name += strlen(TRAP);
        *found = *error;
        found->message = arena_copy(arena, name, strcspn(name, " "));
        return true;
    }
    return false;
}

static bool find_by_preprocessing(const struct job *job, struct pairs defines,
                                  struct diagnostic *found) {
    struct pass probe = job_probe(job);
    probe.is_preprocessing = true;
    return nvcc_find_definition(job->arena, job_run(job, &probe).log, defines, found);
}

/* Only the compiler knows whether a #define is in a live branch, and its warning is silent after an
 * #undef and under -w. So a suspect takes a pass of its own. */
const char *defines_redefined(const struct job *job) {
    struct arena *arena = job->arena;
    struct pairs defines = defines_all(arena, job->request);
    struct job_files files = job_user_files(job);
    bool suspect = false;
    FOR_EACH (file, files)
        suspect = suspect || (defines.count && with_traps(arena, file->content, defines).data);
    struct diagnostic found;
    if (!suspect || !(job->compiler->kind == COMPILER_NVCC ? find_by_preprocessing
                                                           : find_by_traps)(job, defines, &found))
        return NULL;
    return arena_printf(arena,
                        "%s: the source defines %s itself, which overrides the value given for it; "
                        "put that line between #ifndef %s and #endif",
                        diagnostics_place(arena, job->request, found.file, found.line),
                        found.message, found.message);
}

bool defines_postpone(struct job *job, const char *log) {
    struct arena *arena = job->arena;
    if (!text_equal(diagnostics_errors(arena, log).items->file, "__nv_nvrtc_builtin_header.h"))
        return false;
    struct text text = {.arena = arena};
    struct strings options = {0}, postponed = {0};
    FOR_EACH (option, job->pass.options) {
        /* These are meant for that header. */
        if (!text_starts(*option, "-D") || text_starts(*option, "-D_") ||
            text_starts(*option, "-DNDEBUG")) {
            LIST_ADD(arena, options, *option);
            continue;
        }
        const char *name = *option + 2, *equals = strchrnul(name, '=');
        text_printf(&text, "#define %.*s %s\n", (int)(equals - name), name,
                    *equals ? equals + 1 : "1");
        LIST_ADD(arena, postponed, *option);
    }
    if (!postponed.count)
        return false;
    job->pass.options = options;
    job->pass.late_defines = text_string(&text);
    job->postponed = postponed;
    return true;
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
