#include "compile/nvcc_inputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"
#include "prepare/tokens.h"

static const char *const flag_variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
static const char *const include_variables[] = {"CPATH", "CPLUS_INCLUDE_PATH"};
/* nvcc.profile extends the first five. */
static const char other_variables[] =
    "INCLUDES SYSTEM_INCLUDES LIBRARIES CUDAFE_FLAGS PTXAS_FLAGS NVCC_CCBIN CPATH "
    "CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH COMPILER_PATH GCC_EXEC_PREFIX SOURCE_DATE_EPOCH "
    "NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS";

static struct strings variable_parts(struct arena *arena, const char *name, char separator) {
    const char *value = getenv(name);
    return value && *value ? text_split(arena, value, separator) : (struct strings){0};
}

static struct strings with_environment(struct arena *arena, struct strings options) {
    struct strings all = {0};
    strings_extend(arena, &all, options);
    for (size_t i = 0; i < COUNT_OF(flag_variables); i++)
        strings_extend(arena, &all, variable_parts(arena, flag_variables[i], ' '));
    return all;
}

static void add_file(struct text *key, const char *path) {
    struct stat info;
    if (path && stat(path, &info) == 0)
        text_printf(key, " %s %lld %lld.%ld", path, (long long)info.st_size,
                    (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
}

/* `name` is what -ccbin takes: a program, or the folder of one. */
static void add_host_compiler(struct text *key, const char *name) {
    if (!file_is_folder(name)) {
        add_file(key, strchr(name, '/') ? name : process_find(key->arena, name));
        return;
    }
    add_file(key, path_join(key->arena, name, "gcc"));
    add_file(key, path_join(key->arena, name, "g++"));
}

void nvcc_inputs_identify(struct text *key, const struct compiler *nvcc, struct strings options) {
    static const char *const beside[] = {"nvcc.profile", "cudafe++", "ptxas", "nvlink",
                                         "../nvvm/bin/cicc"};
    static const char *const on_path[] = {"gcc", "g++", "ld"};
    struct arena *arena = key->arena;
    struct strings names = text_split(arena, other_variables, ' ');
    FOR_EACH (name, names) {
        const char *value = getenv(*name);
        text_printf(key, " %zu:%s", value ? strlen(value) : 0, value ? value : "");
    }
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        add_file(key, path_join(arena, path_folder(arena, nvcc->path), beside[i]));
    for (size_t i = 0; i < COUNT_OF(on_path); i++)
        add_host_compiler(key, on_path[i]);
    const char *chosen = getenv("NVCC_CCBIN");
    if (chosen)
        add_host_compiler(key, chosen);
    struct strings words = with_environment(arena, options);
    for (size_t i = 0; i < words.count; i++) {
        if (!text_starts_any(words.items[i], (const char *[]){"-ccbin", "--compiler-bindir", NULL}))
            continue;
        const char *equals = strchr(words.items[i], '=');
        if (equals || i + 1 < words.count)
            add_host_compiler(key, equals ? equals + 1 : words.items[i + 1]);
    }
}

struct search {
    struct headers *headers;
    struct strings folders; /* the user's, for both kinds of #include */
    struct map tried;       /* names */
};

static void try_name(struct search *search, const char *name) {
    if (map_get(&search->tried, name))
        return;
    map_put(&search->tried, name, name);
    FOR_EACH (folder, search->folders)
        headers_has(search->headers, *folder, name);
}

/* The name that starts at `token`, between quotes or angle brackets; else NULL. */
static const char *header_name(struct arena *arena, const struct token *token, struct blob text) {
    const char *start = token->start + 1, *end = text.data + text.size, *at = start;
    if (!token->size || (*token->start != '<' && *token->start != '"'))
        return NULL;
    while (at < end && !strchr("\">\n", *at))
        at++;
    return at > start ? arena_copy(arena, start, (size_t)(at - start)) : NULL;
}

static void probe_file(struct search *search, const char *folder, struct blob text, bool is_own) {
    static const char *const system[] = {"/usr/local/include", "/usr/include"};
    struct headers *headers = search->headers;
    struct arena *scratch = arena_create();
    struct tokens tokens = tokens_read(scratch, text);
    for (size_t i = 0; i + 2 < tokens.count; i++) {
        const struct token *at = &tokens.items[i];
        bool is_question = token_is(at, "__has_include");
        if (!is_question && !token_starts_directive(at, "include include_next"))
            continue;
        const char *name = header_name(headers->arena, at + 2, text);
        if (!name)
            continue;
        try_name(search, name);
        if (*at[2].start == '"' && is_own)
            headers_has(headers, folder, name);
        if (*at[2].start == '"')
            headers_has(headers, headers->folder, name);
        if (!is_question)
            continue;
        FOR_EACH (toolkit, headers->toolkit)
            headers_has(headers, *toolkit, name);
        for (size_t k = 0; k < COUNT_OF(system); k++)
            headers_has(headers, system[k], name);
    }
    arena_destroy(scratch);
}

void nvcc_inputs_probe(struct headers *headers, struct blob source, struct strings options) {
    struct arena *arena = headers->arena;
    struct search search = {.headers = headers, .tried.arena = arena};
    struct strings words = with_environment(arena, options);
    FOR_EACH (word, words)
        if (text_starts(*word, "-I"))
            LIST_ADD(arena, search.folders, headers_resolve(headers, *word + strlen("-I")));
    for (size_t i = 0; i < COUNT_OF(include_variables); i++)
        strings_extend(arena, &search.folders, variable_parts(arena, include_variables[i], ':'));
    size_t read_count = headers->list.count;
    probe_file(&search, headers->folder, source, true);
    for (size_t i = 0; i < read_count; i++) {
        const struct header *header = headers->list.items[i];
        const char *toolkit_name = headers_toolkit_name(headers, header->path);
        if (!header->content.data)
            continue;
        probe_file(&search, path_folder(arena, header->path), header->content, !toolkit_name);
        /* A macro may have named it. */
        FOR_EACH (folder, search.folders) {
            const char *real = arena_printf(arena, "%s/", path_absolute(arena, *folder));
            if (toolkit_name || !text_starts(header->path, real))
                continue;
            try_name(&search, header->path + strlen(real));
            headers_has(headers, headers->folder, header->path + strlen(real));
        }
    }
}

static bool holds(struct blob text, const char *part) {
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

bool nvcc_inputs_are_hidden(const struct headers *headers, struct blob source,
                            struct strings options) {
    /* This processor's features, and files that only a later tool opens. */
    static const char *const marks[] = {"=native",   "@",         "-optf",    "--options-file",
                                        "-fprofile", "-fplugin",  "-Wl,",     "--linker-options",
                                        "-Xlinker",  "--nvlink-", "-Xnvlink", "-specs"};
    struct strings words = with_environment(headers->arena, options);
    FOR_EACH (word, words)
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (!text_starts_any(*word, (const char *[]){"-D", "-I", NULL}) &&
                strstr(*word, marks[i]))
                return true;
    FOR_EACH (header, headers->list)
        if (holds((*header)->content, ".incbin"))
            return true;
    return holds(source, ".incbin");
}
