#include "compile/kernels.h"

#include <string.h>

#include "compile/tokens.h"
#include "inspect/image.h"
#include "inspect/names.h"

/* The kernel that the __global__ at `global` declares: the word before its parameters. */
static const struct token *declared_name(const struct token *global, const struct token *end) {
    for (const struct token *at = global + 1; at + 1 < end && !token_among(at, "; {"); at++) {
        if (!token_is(at + 1, "("))
            continue;
        if (at->kind == TOKEN_WORD && !(at->size > 2 && memcmp(at->start, "__", 2) == 0))
            return at;
        at = token_closing(at + 1, end);
    }
    return NULL;
}

/* A template leaves no trace in a module until it is instantiated, so these come from the text:
 * each kernel template's name, and its `template <...>`. */
static void add_templates(struct arena *arena, struct blob source, struct pairs *templates) {
    struct tokens tokens = tokens_read(arena, source);
    const struct token *opening = NULL, *closing = NULL;
    FOR_EACH (token, tokens) {
        if (token_among(token, "; { }"))
            opening = closing = NULL;
        else if (token_is(token, "template") && !opening)
            opening = token;
        else if (token_is(token, ">") && opening)
            closing = token;
        const struct token *name = closing && token_is(token, "__global__")
                                       ? declared_name(token, tokens.items + tokens.count)
                                       : NULL;
        if (!name || pairs_get(*templates, token_text(arena, name)))
            continue;
        char *head =
            arena_copy(arena, opening->start, (size_t)(closing->start - opening->start) + 1);
        for (char *blank = head; (blank = strpbrk(blank, "\t\r\n"));)
            *blank = ' ';
        LIST_ADD(arena, *templates, {token_text(arena, name), head});
    }
}

static struct pairs find_templates(const struct job *job) {
    struct pairs templates = {0};
    struct job_files files = job_user_files(job);
    FOR_EACH (file, files)
        add_templates(job->arena, file->content, &templates);
    return templates;
}

static struct strings kernel_names(struct arena *arena, const struct signature *signature) {
    struct strings names = {0};
    FOR_EACH (kernel, signature->kernels)
        LIST_ADD(arena, names, kernel->name ? kernel->name : kernel->symbol);
    return names;
}

/* "k<16>", where the source has `k<16><<<...>>>`; else "k<...>". */
static const char *example_instance(const struct job *job, const char *name) {
    enum { LONGEST = 60 };
    struct tokens tokens = tokens_read(job->arena, job->source);
    for (size_t i = 0; i + 2 < tokens.count; i++) {
        const struct token *at = &tokens.items[i];
        if (!token_is(at, name) || !token_is(at + 1, "<") || token_is(at + 2, "<"))
            continue;
        size_t left = (size_t)(job->source.data + job->source.size - at->start);
        char *text = arena_copy(job->arena, at->start, left < LONGEST ? left : LONGEST);
        text[strcspn(text, ";\r\n")] = '\0';
        const char *launch = strstr(text, "<<<");
        if (launch)
            return text_trim(job->arena, arena_copy(job->arena, text, (size_t)(launch - text)));
    }
    return arena_printf(job->arena, "%s<...>", name);
}

static const char *ask_for_instance(const struct job *job, const char *name, const char *head) {
    return arena_printf(job->arena,
                        "%s: the kernel %s is a template (%s) that nothing instantiates; give its "
                        "arguments, as in `kernel: %s`",
                        job->request->name, name, head, example_instance(job, name));
}

static const char *not_found(const struct job *job, const char *wanted, struct strings names,
                             struct pairs templates) {
    struct arena *arena = job->arena;
    struct strings bare = {0};
    FOR_EACH (name, names)
        LIST_ADD(arena, bare, names_plain(arena, *name));
    FOR_EACH (template, templates) {
        LIST_ADD(arena, names, arena_printf(arena, "%s<...>", template->name));
        LIST_ADD(arena, bare, template->name);
    }
    const char *nearest = text_nearest(names_plain(arena, wanted), bare), *suggestion = "";
    for (size_t i = 0; i < bare.count; i++)
        if (bare.items[i] == nearest)
            suggestion = arena_printf(arena, "; did you mean \"%s\"?", names.items[i]);
    return arena_printf(arena, "%s has no kernel \"%s\"%s%s", job->request->name, wanted,
                        names.count ? text_suggest_or_list(arena, "", names, "it has")
                                    : ", nor any other",
                        suggestion);
}

/* The module as it is when no kernel is named; empty when that fails. */
static struct signature unnamed_kernels(const struct job *job) {
    struct pass probe = job_probe(job);
    struct pass_result result = job_run(job, &probe);
    struct signature signature = {0};
    struct error ignored;
    if (result.succeeded)
        image_signature(job->arena, result.ptx, &signature, &ignored);
    return signature;
}

void kernels_retry_by_symbol(struct job *job, struct pass_result *result) {
    struct arena *arena = job->arena;
    if (!text_equal(diagnostics_errors(arena, result->log).items->file, KERNEL_NAMES_FILE))
        return;
    struct signature signature = unnamed_kernels(job);
    struct strings symbols = {0}, rest = {0};
    struct error ignored;
    FOR_EACH (name, job->pass.kernels) {
        const struct kernel *kernel = names_find_kernel(arena, &signature, *name, &ignored);
        LIST_ADD(arena, symbols, kernel ? kernel->symbol : NULL);
        if (!kernel)
            LIST_ADD(arena, rest, *name);
    }
    if (rest.count == symbols.count)
        return;
    job->pass.kernels = rest;
    *result = job_run(job, &job->pass);
    const char **next = result->symbols.items;
    FOR_EACH (symbol, symbols)
        if (!*symbol && result->succeeded)
            *symbol = *next++;
    result->symbols = symbols;
}

/* NVRTC quotes the name. For nvcc the names stand one to a line, from line 2. */
static const char *name_at_fault(const struct job *job, const struct diagnostic *error) {
    static const char quote[] = "#pragma nv_mangled_name ";
    struct strings kernels = job->pass.kernels;
    if (error->source_line && text_starts(error->source_line, quote))
        return error->source_line + strlen(quote);
    size_t index = (size_t)error->line - 2;
    return kernels.items[index < kernels.count ? index : 0];
}

const char *kernels_explain_name(const struct job *job, const struct diagnostic *error) {
    struct arena *arena = job->arena;
    const char *wanted = name_at_fault(job, error);
    const char *bare = names_plain(arena, wanted);

    struct signature signature = unnamed_kernels(job);
    struct strings names = kernel_names(arena, &signature);
    struct pairs templates = find_templates(job);
    const char *head = pairs_get(templates, bare);

    size_t namesakes = 0;
    FOR_EACH (name, names)
        namesakes += text_equal(names_plain(arena, *name), bare);
    if (head && !strchr(wanted, '<') && !namesakes)
        return ask_for_instance(job, wanted, head);
    if (head)
        return arena_printf(arena, "%s: \"%s\" is no instance of the kernel %s %s: %s",
                            job->request->name, wanted, head, bare, error->message);
    if (namesakes > 1 && strings_contain(names, wanted))
        return arena_printf(arena,
                            "%s: %zu kernels are called \"%s\"; choose one by its parameters, as "
                            "in `kernel: (void (*)(int, float *))%s`",
                            job->request->name, namesakes, wanted, wanted);
    return not_found(job, wanted, names, templates);
}

const char *kernels_explain_count(const struct job *job, const struct signature *signature) {
    struct arena *arena = job->arena;
    struct strings names = kernel_names(arena, signature), plain = {0};
    /* Preparing takes away the host code that instantiates a program's templates. */
    bool may_lack_some = !names.count || job->pass.overlay.open;
    struct pairs templates = may_lack_some ? find_templates(job) : (struct pairs){0};
    FOR_EACH (name, names)
        LIST_ADD(arena, plain, names_plain(arena, *name));
    FOR_EACH (template, templates)
        if (!strings_contain(plain, template->name))
            LIST_ADD(arena, names, arena_printf(arena, "%s<...>", template->name));
    if (names.count > 1)
        return arena_printf(arena, "%s has %zu kernels%s", job->request->name, names.count,
                            text_suggest_or_list(arena, "", names, "set `kernel` to one of"));
    if (plain.count)
        return NULL;
    if (templates.count)
        return ask_for_instance(job, templates.items->name, templates.items->value);
    return arena_printf(arena, "%s has no kernel: no __global__ function was compiled",
                        job->request->name);
}
