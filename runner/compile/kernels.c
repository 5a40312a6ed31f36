#include "compile/kernels.h"

#include <assert.h>
#include <string.h>

#include "inspect/image.h"
#include "inspect/names.h"
#include "prepare/tokens.h"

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
        const char *head =
            arena_copy(arena, opening->start, (size_t)(closing->start - opening->start) + 1);
        LIST_ADD(arena, *templates, {token_text(arena, name), text_blank(arena, head, "\t\r\n")});
    }
}

static struct pairs find_templates(const struct compilation *compilation) {
    struct pairs templates = {0};
    struct compilation_files files = compilation_user_files(compilation);
    FOR_EACH (file, files)
        add_templates(compilation->arena, *file, &templates);
    return templates;
}

static struct strings kernel_names(struct arena *arena, const struct signature *signature) {
    struct strings names = {0};
    FOR_EACH (kernel, signature->kernels)
        LIST_ADD(arena, names, kernel->name ? kernel->name : kernel->symbol);
    return names;
}

/* "k<16>", where the source has `k<16><<<...>>>`; else "k<...>". */
static const char *example_instance(const struct compilation *compilation, const char *name) {
    enum { LONGEST = 60 };
    struct tokens tokens = tokens_read(compilation->arena, compilation->source);
    for (size_t i = 0; i + 2 < tokens.count; i++) {
        const struct token *at = &tokens.items[i];
        if (!token_is(at, name) || !token_is(at + 1, "<") || token_is(at + 2, "<"))
            continue;
        size_t left = (size_t)(compilation->source.data + compilation->source.size - at->start);
        char *text = arena_copy(compilation->arena, at->start, left < LONGEST ? left : LONGEST);
        text[strcspn(text, ";\r\n")] = '\0';
        const char *launch = strstr(text, "<<<");
        if (launch)
            return text_trim(compilation->arena,
                             arena_copy(compilation->arena, text, (size_t)(launch - text)));
    }
    return arena_printf(compilation->arena, "%s<...>", name);
}

static bool ask_for_instance(const struct compilation *compilation, const char *name,
                             const char *head, struct error *err) {
    compilation->build->asks_for_kernel = true;
    return error_input(err,
                       "%s: the kernel %s is a template (%s) that nothing instantiates; give its "
                       "arguments, as in `kernel: %s`",
                       compilation->request->name, name, head, example_instance(compilation, name));
}

static bool not_found(const struct compilation *compilation, const char *wanted,
                      struct strings names, struct pairs templates, struct error *err) {
    struct arena *arena = compilation->arena;
    struct strings bare = {0};
    FOR_EACH (name, names)
        LIST_ADD(arena, bare, names_plain(arena, *name));
    FOR_EACH (template, templates) {
        strings_printf(arena, &names, "%s<...>", template->name);
        LIST_ADD(arena, bare, template->name);
    }
    const char *nearest = text_nearest(names_plain(arena, wanted), bare), *suggestion = "";
    for (size_t i = 0; i < bare.count; i++)
        if (bare.items[i] == nearest)
            suggestion = arena_printf(arena, "; did you mean \"%s\"?", names.items[i]);
    return error_input(err, "%s has no kernel \"%s\"%s%s", compilation->request->name, wanted,
                       names.count ? text_suggest_or_list(arena, "", names, "it has")
                                   : ", nor any other",
                       suggestion);
}

/* The module as it is when no kernel is named; empty when that fails. */
static struct signature unnamed_kernels(const struct compilation *compilation) {
    struct invocation probe = compilation_probe(compilation);
    struct invocation_result result = compilation_run(compilation, &probe);
    struct signature signature = {0};
    struct error ignored;
    if (result.succeeded)
        image_signature(compilation->arena, result.ptx, &signature, &ignored);
    return signature;
}

void kernels_retry_by_symbol(struct compilation *compilation) {
    struct arena *arena = compilation->arena;
    struct invocation_result *result = &compilation->result;
    if (!text_equal(diagnostics_errors(arena, result->log).items->file, KERNEL_NAMES_FILE))
        return;
    struct signature signature = unnamed_kernels(compilation);
    struct strings symbols = {0}, rest = {0};
    struct error ignored;
    FOR_EACH (name, compilation->main.kernels) {
        const struct kernel *kernel = names_find_kernel(arena, &signature, *name, &ignored);
        LIST_ADD(arena, symbols, kernel ? kernel->symbol : NULL);
        if (!kernel)
            LIST_ADD(arena, rest, *name);
    }
    if (rest.count == symbols.count)
        return;
    compilation->main.kernels = rest;
    *result = compilation_run(compilation, &compilation->main);
    const char **next = result->symbols.items;
    FOR_EACH (symbol, symbols)
        if (!*symbol && result->succeeded)
            *symbol = *next++;
    result->symbols = symbols;
}

/* NVRTC quotes the name. For nvcc the names stand one to a line, from line 2. */
static const char *name_at_fault(const struct compilation *compilation,
                                 const struct diagnostic *error) {
    static const char quote[] = "#pragma nv_mangled_name ";
    struct strings kernels = compilation->main.kernels;
    if (error->source_line && text_starts(error->source_line, quote))
        return error->source_line + strlen(quote);
    assert(kernels.count > 0);
    size_t index = (size_t)error->line - 2;
    return kernels.items[index < kernels.count ? index : 0];
}

bool kernels_explain_name(const struct compilation *compilation, const struct diagnostic *error,
                          struct error *err) {
    struct arena *arena = compilation->arena;
    const char *wanted = name_at_fault(compilation, error);
    const char *bare = names_plain(arena, wanted);

    struct signature signature = unnamed_kernels(compilation);
    struct strings names = kernel_names(arena, &signature);
    struct pairs templates = find_templates(compilation);
    const char *head = pairs_get(templates, bare);

    size_t namesakes = 0;
    FOR_EACH (name, names)
        namesakes += text_equal(names_plain(arena, *name), bare);
    if (head && !strchr(wanted, '<') && !namesakes)
        return ask_for_instance(compilation, wanted, head, err);
    if (head)
        return error_input(err, "%s: \"%s\" is no instance of the kernel %s %s: %s",
                           compilation->request->name, wanted, head, bare, error->message);
    compilation->build->asks_for_kernel = namesakes > 1 && strings_contain(names, wanted);
    if (compilation->build->asks_for_kernel)
        return error_input(err,
                           "%s: %zu kernels are called \"%s\"; choose one by its parameters, as "
                           "in `kernel: (void (*)(int, float *))%s`",
                           compilation->request->name, namesakes, wanted, wanted);
    return not_found(compilation, wanted, names, templates, err);
}

bool kernels_check_one(const struct compilation *compilation, const struct signature *signature,
                       struct error *err) {
    struct arena *arena = compilation->arena;
    struct strings names = kernel_names(arena, signature), plain = {0};
    /* Preparing takes away the host code that instantiates a program's templates. */
    bool may_lack_some = !names.count || compilation->main.overlay.open;
    struct pairs templates = may_lack_some ? find_templates(compilation) : (struct pairs){0};
    FOR_EACH (name, names)
        LIST_ADD(arena, plain, names_plain(arena, *name));
    FOR_EACH (template, templates)
        if (!strings_contain(plain, template->name))
            strings_printf(arena, &names, "%s<...>", template->name);
    if (names.count > 1)
        return error_input(err, "%s has %zu kernels%s", compilation->request->name, names.count,
                           text_suggest_or_list(arena, "", names, "set `kernel` to one of"));
    if (plain.count)
        return true;
    if (templates.count)
        return ask_for_instance(compilation, templates.items->name, templates.items->value, err);
    return error_input(err, "%s has no kernel: no __global__ function was compiled",
                       compilation->request->name);
}
