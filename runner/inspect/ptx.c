#include "inspect/ptx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/bytes.h"

/* Sizes are held under this, so that no product of them overflows. */
static const uint64_t MAX_BYTES = (uint64_t)1 << 48;

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static const char *skip_space(const char *at, const char *end) {
    while (at < end) {
        bool is_comment = *at == '/' && end - at > 1 && (at[1] == '/' || at[1] == '*');
        if (is_comment) {
            const char *closer = at[1] == '/' ? "\n" : "*/";
            const char *close = memmem(at + 2, (size_t)(end - at - 2), closer, strlen(closer));
            at = close ? close + strlen(closer) : end;
        } else if (isspace((unsigned char)*at) || *at == 0) {
            at++;
        } else {
            break;
        }
    }
    return at;
}

struct blob ptx_token(struct blob *rest) {
    if (rest->size == 0)
        return *rest;
    const char *end = rest->data + rest->size, *start = skip_space(rest->data, end), *at = start;
    if (at < end && *at == '"') {
        for (at++; at < end && *at != '"' && *at != '\n'; at++)
            at += *at == '\\' && end - at > 1;
        at += at < end;
    } else {
        while (at < end && is_word_character(*at))
            at++;
        at += at == start && at < end;
    }
    *rest = (struct blob){at, (size_t)(end - at)};
    return (struct blob){start, (size_t)(at - start)};
}

static struct blob peek(struct blob rest) {
    return ptx_token(&rest);
}

static bool take(struct blob *rest, const char *word) {
    bool is_there = bytes_equal(peek(*rest), word);
    if (is_there)
        ptx_token(rest);
    return is_there;
}

uint64_t ptx_number(struct blob token) {
    char digits[24] = {0};
    if (token.size == 0 || token.size >= sizeof digits || !isdigit((unsigned char)token.data[0]))
        return 0;
    memcpy(digits, token.data, token.size);
    return strtoull(digits, NULL, bytes_start(token, "0x") ? 16 : 10);
}

/* With the opening bracket already taken: takes the rest, and returns what was inside. */
static struct blob take_group(struct blob *rest, char open, char close) {
    const char *start = rest->data;
    struct blob token;
    size_t depth = 1;
    do {
        token = ptx_token(rest);
        depth += token.size == 1 && token.data[0] == open;
        depth -= token.size == 1 && token.data[0] == close;
    } while (token.size && depth);
    return (struct blob){start, (size_t)(token.data - start)};
}

/* The size of a type such as .f32 or .bf16x2, the length of .v4, or 1 for any other word. */
static uint64_t size_factor(struct blob word) {
    static const char *const types[] = {".bf", ".b", ".u", ".s", ".f", ".v"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t skip = strlen(types[i]);
        uint64_t number = ptx_number(bytes_slice(word, skip, word.size - skip));
        if (!bytes_start(word, types[i]) || number == 0)
            continue;
        if (types[i][1] == 'v')
            return number;
        return number / 8 * (word.data[word.size - 2] == 'x' ? 2 : 1);
    }
    return 1;
}

static uint64_t times(uint64_t a, uint64_t b) {
    return b && a > MAX_BYTES / b ? MAX_BYTES : a * b;
}

/* Reads `.align 4 .b8 name[16]`. The symbol is NULL when there is no name. */
static struct ptx_declaration read_declaration(struct arena *arena, struct blob *rest) {
    uint64_t bytes = 1;
    struct blob token = ptx_token(rest);
    for (; token.size && (token.data[0] == '.' || ptx_number(token)); token = ptx_token(rest)) {
        bytes = times(bytes, size_factor(token));
        if (take(rest, "("))
            take_group(rest, '(', ')');
    }
    if (token.size == 0 || !is_word_character(token.data[0]))
        return (struct ptx_declaration){0};
    while (take(rest, "["))
        bytes = times(bytes, ptx_number(peek(take_group(rest, '[', ']'))));
    return (struct ptx_declaration){.symbol = arena_copy(arena, token.data, token.size),
                                    .bytes = (int64_t)bytes};
}

static void read_function(struct arena *arena, struct blob *rest, bool is_kernel, struct ptx *ptx) {
    struct ptx_function function = {.is_kernel = is_kernel};
    while (take(rest, "(") || (take(rest, ".attribute") && take(rest, "(")))
        take_group(rest, '(', ')');
    struct blob token = ptx_token(rest);
    function.symbol = arena_copy(arena, token.data, token.size);
    struct blob parameters = take(rest, "(") ? take_group(rest, '(', ')') : (struct blob){0};
    do {
        struct ptx_declaration parameter = read_declaration(arena, &parameters);
        if (parameter.symbol)
            LIST_ADD(arena, function.parameters, parameter);
    } while (take(&parameters, ","));
    do {
        token = ptx_token(rest);
        /* A pragma's semicolon does not make this a prototype. */
        if (bytes_start(token, "\""))
            take(rest, ";");
    } while (token.size && !bytes_equal(token, "{") && !bytes_equal(token, ";"));
    if (!bytes_equal(token, "{"))
        return;
    function.body = take_group(rest, '{', '}');
    LIST_ADD(arena, ptx->functions, function);
}

/* Paths are C strings, in which bytes outside ASCII may be written in octal. */
static const char *unquote(struct arena *arena, struct blob token) {
    struct text text = {.arena = arena};
    for (size_t i = 1; i + 1 < token.size; i++) {
        char c = token.data[i];
        if (c == '\\')
            c = token.data[++i];
        if (token.data[i - 1] == '\\' && c >= '0' && c <= '3' && i + 3 < token.size) {
            c = (char)((c & 3) << 6 | (token.data[i + 1] & 7) << 3 | (token.data[i + 2] & 7));
            i += 2;
        }
        text_append(&text, &c, 1);
    }
    return text_string(&text);
}

static void read_section(struct blob *rest, struct ptx *ptx) {
    struct blob name = ptx_token(rest);
    struct blob body = take(rest, "{") ? take_group(rest, '{', '}') : (struct blob){0};
    if (bytes_equal(name, ".debug_info"))
        ptx->debug_info = body;
    else if (bytes_equal(name, ".debug_abbrev"))
        ptx->debug_abbrev = body;
    else if (bytes_equal(name, ".debug_str"))
        ptx->debug_str = body;
}

static bool read_header(struct arena *arena, struct blob *rest, struct ptx *ptx) {
    if (!take(rest, ".version"))
        return false;
    ptx_token(rest);
    if (!take(rest, ".target"))
        return false;
    struct blob target = ptx_token(rest);
    bool is_known = arch_parse(arena_copy(arena, target.data, target.size), &ptx->arch);
    ptx->arch.is_ptx = true;
    return is_known;
}

bool ptx_read(struct arena *arena, struct blob text, struct ptx *ptx, struct error *err) {
    *ptx = (struct ptx){0};
    if (!read_header(arena, &text, ptx))
        return error_input(err, "not a cubin, a fat binary or PTX, which starts with .version and "
                                ".target");
    struct blob previous = {0};
    for (struct blob token; (token = ptx_token(&text)).size; previous = token) {
        if (bytes_equal(token, ".entry") || bytes_equal(token, ".func")) {
            read_function(arena, &text, bytes_equal(token, ".entry"), ptx);
        } else if (bytes_equal(token, ".global") || bytes_equal(token, ".const")) {
            struct ptx_declaration variable = read_declaration(arena, &text);
            variable.is_constant = bytes_equal(token, ".const");
            if (variable.symbol && !bytes_equal(previous, ".extern"))
                LIST_ADD(arena, ptx->variables, variable);
        } else if (bytes_equal(token, ".file")) {
            int64_t number = (int64_t)(ptx_number(ptx_token(&text)) & INT32_MAX);
            LIST_ADD(arena, ptx->files,
                     {.number = number, .path = unquote(arena, ptx_token(&text))});
        } else if (bytes_equal(token, ".section")) {
            read_section(&text, ptx);
        }
    }
    return true;
}

static uint64_t read_term(struct arena *arena, struct blob *rest, const struct map *labels) {
    bool is_negative = take(rest, "-");
    struct blob token = ptx_token(rest);
    if (token.size == 0 || isdigit((unsigned char)token.data[0]))
        return is_negative ? 0 - ptx_number(token) : ptx_number(token);
    const size_t *offset = map_get(labels, arena_copy(arena, token.data, token.size));
    return offset ? *offset : 0;
}

struct blob ptx_section_bytes(struct arena *arena, struct blob section, struct map *labels) {
    struct text bytes = {.arena = arena};
    for (struct blob token; (token = ptx_token(&section)).size;) {
        if (take(&section, ":")) {
            size_t *offset = NEW(arena, size_t);
            *offset = bytes.size;
            map_put(labels, arena_copy(arena, token.data, token.size), offset);
            continue;
        }
        uint64_t width = size_factor(token);
        do {
            uint64_t value = read_term(arena, &section, labels);
            while (take(&section, "+") || bytes_equal(peek(section), "-"))
                value += read_term(arena, &section, labels);
            text_append(&bytes, &value, width < sizeof value ? width : sizeof value);
        } while (take(&section, ","));
    }
    return text_blob(&bytes);
}
