#include "compile/signatures.h"

#include <string.h>

#include "compile/build_key.h"
#include "compile/defines.h"
#include "compile/flags.h"
#include "prepare/tokens.h"

static const char fundamental_types[] =
    "void bool char short int long float double signed unsigned";
static const char library_types[] =
    "size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t half "
    "__half half2 __half2 __nv_bfloat16 float2 float3 float4 double2 int2 int3 int4 uint2 uint4 "
    "uchar4";
static const char qualifiers[] = "const volatile __restrict__ __restrict *";

/* What a source's text says about which words may not mean what they seem to. */
struct scan {
    struct arena *arena;
    struct map macros, aliases;
    struct text *stubs; /* gets each fixed kernel, with an empty body */
    bool has_own_folders;
    bool is_doubtful; /* as a whole */
};

/* A macro that can write a kernel, or open a scope, may do anything. */
static void scan_macro(struct scan *scan, const char *name, const struct token *body,
                       const struct token *end) {
    int depth = 0;
    map_put(&scan->macros, name, name);
    for (; body < end; body++) {
        depth += token_among(body, "( {") - token_among(body, ") }");
        scan->is_doubtful |= token_among(body, "__global__ global typedef using namespace #");
    }
    scan->is_doubtful |= depth != 0;
}

static void scan_source(struct scan *scan, struct tokens tokens) {
    bool in_alias = false;
    FOR_EACH (token, tokens) {
        if (token_starts_directive(token, "define"))
            scan_macro(scan, token_text(scan->arena, token + 2), token + 2,
                       token_directive_end(token));
        if (token_starts_directive(token, "include include_next"))
            scan->is_doubtful |=
                scan->has_own_folders || !token_is(token + 2, "<") || token_among(token + 3, "/ .");
        bool names_a_class =
            token > tokens.items && token_among(token - 1, "struct class union enum");
        in_alias = (in_alias && !token_is(token, ";")) || token_among(token, "typedef using");
        if (token->kind == TOKEN_WORD && (in_alias || names_a_class))
            map_put(&scan->aliases, token_text(scan->arena, token), token);
        /* A typedef of a struct hides its name behind semicolons. */
        scan->is_doubtful |= in_alias && token_is(token, "{");
    }
}

static bool is_macro(const struct scan *scan, const struct token *token) {
    return map_get(&scan->macros, token_text(scan->arena, token)) != NULL;
}

/* Whether each parameter after `open` is a built-in type, with or without a name. */
static bool has_fixed_parameters(const struct scan *scan, const struct token *open,
                                 const struct token *end) {
    bool has_type = false;
    for (const struct token *at = open + 1; at + 1 < end && !is_macro(scan, at); at++) {
        if (token_is(at, ")"))
            return true;
        if (token_is(at, ","))
            has_type = false;
        else if (token_among(at, fundamental_types) ||
                 (token_among(at, library_types) &&
                  !map_get(&scan->aliases, token_text(scan->arena, at))))
            has_type = true;
        else if (!token_among(at, qualifiers) &&
                 !(has_type && at->kind == TOKEN_WORD && token_among(at + 1, ", )")))
            return false;
    }
    return false;
}

/* The name of the kernel that `global` declares, when its parameters cannot vary; else NULL. */
static const struct token *fixed_kernel(const struct scan *scan, const struct token *global,
                                        const struct token *end) {
    const struct token *at = global + 1;
    while (at + 1 < end && token_among(at, "void static __launch_bounds__") && !is_macro(scan, at))
        at = token_is(at + 1, "(") ? token_closing(at + 1, end) + 1 : at + 1;
    bool is_fixed = at + 1 < end && at->kind == TOKEN_WORD && token_is(at + 1, "(") &&
                    !is_macro(scan, global) && !is_macro(scan, at) &&
                    has_fixed_parameters(scan, at + 1, end);
    return is_fixed ? at : NULL;
}

/* Whether every kernel is declared in plain words, at file scope and under no condition. */
static bool kernels_are_fixed(const struct scan *scan, struct tokens tokens,
                              struct strings wanted) {
    const struct token *end = tokens.items + tokens.count;
    struct strings names = {0};
    int conditions = 0, braces = 0;
    bool is_plain = true; /* the declaration so far */
    for (const struct token *at = tokens.items; at < end; at++) {
        if (at->kind == TOKEN_DIRECTIVE) {
            conditions +=
                token_starts_directive(at, "if ifdef ifndef") - token_starts_directive(at, "endif");
            at = token_directive_end(at);
        } else if (token_is(at, "__global__")) {
            const struct token *name = fixed_kernel(scan, at, end);
            if (!name || !is_plain || conditions || braces)
                return false;
            const char *text = token_text(scan->arena, name);
            /* A prototype and its definition may name their parameters differently. */
            const struct token *close = token_closing(name + 1, end);
            if (close + 1 < end && token_is(close + 1, "{")) {
                LIST_ADD(scan->arena, names, text);
                text_printf(scan->stubs, "__global__ void %.*s {}\n",
                            (int)(close->start + 1 - name->start), name->start);
            }
        } else {
            braces += token_is(at, "{") - token_is(at, "}");
            is_plain = token_among(at, "; }") ||
                       (is_plain && !conditions && token_among(at, "extern \"C\" static void"));
        }
    }
    FOR_EACH (kernel, wanted)
        if (!strings_contain(names, *kernel))
            return false;
    return names.count > 0;
}

struct blob signatures_stubs(struct arena *arena, const struct build_request *request) {
    struct text stubs = {.arena = arena};
    struct scan scan = {
        .arena = arena, .macros.arena = arena, .aliases.arena = arena, .stubs = &stubs};
    scan.has_own_folders =
        request->include.count || flags_any(request->options, (const char *[]){"-I", NULL});
    scan.is_doubtful =
        request->calls.count ||
        flags_any(request->options,
                  (const char *[]){"--pre-include", "--compiler-options", "-X", NULL});
    struct pairs defines = defines_all(arena, request);
    FOR_EACH (define, defines) {
        struct tokens value = tokens_read(arena, blob_of(define->value));
        scan_macro(&scan, define->name, value.items,
                   value.count ? &value.items[value.count] : value.items);
    }
    struct tokens tokens = tokens_read(arena, headers_decode(arena, request->source));
    scan_source(&scan, tokens);
    if (!tokens.count || scan.is_doubtful || !kernels_are_fixed(&scan, tokens, request->kernels))
        return (struct blob){0};
    const char *text = arena_printf(
        arena, "%s%s%s", strstr(text_string(&stubs), "half") ? "#include <cuda_fp16.h>\n" : "",
        strstr(text_string(&stubs), "bfloat16") ? "#include <cuda_bf16.h>\n" : "",
        text_string(&stubs));
    return blob_of(text);
}

const char *signatures_key(struct arena *arena, const struct compiler *compiler,
                           const struct build_request *request) {
    /* These define no macro, so no declaration can depend on them. */
    static const char *const unseen[] = {
        "-lineinfo",       "--ptxas-options", "--maxrregcount", "--extra-device-vectorization",
        "--Ofast-compile", "--fmad",          "--dopt",         NULL};
    struct arena *scratch = arena_create();
    struct build_request shared = *request;
    shared.purpose = BUILD_SIGNATURE;
    shared.options = flags_without(scratch, request->options, unseen);
    shared.arch.is_ptx = true;
    if (signatures_stubs(scratch, request).data)
        shared = (struct build_request){.source = request->source, .kernels = request->kernels};
    const char *key = build_key(arena, compiler, &shared);
    arena_destroy(scratch);
    return key;
}
