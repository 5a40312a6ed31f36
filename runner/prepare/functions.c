#include "prepare/functions.h"

#include <string.h>

#include "prepare/tokens.h"

enum { PARAMETERS_LIMIT_BYTES = 200 };

/* A declaration, as far as it has been read. */
struct head {
    const struct token *name, *close; /* the word before its parameters, and their ")" */
    const char *scope;                /* what a namespace adds to names */
    bool is_template, is_kernel, is_device, is_host, is_linkage, has_value;
};

static void read_word(struct arena *arena, const struct token *token, struct head *head) {
    if (head->scope && token->kind == TOKEN_WORD)
        head->scope = arena_printf(arena, "%.200s%.200s::", head->scope, token_text(arena, token));
    if (token_is(token, "namespace"))
        head->scope = "";
    head->is_template |= token_is(token, "template");
    head->is_kernel |= token_is(token, "__global__");
    head->is_device |= token_is(token, "__device__");
    head->is_host |= token_is(token, "__host__");
    head->has_value |= token_is(token, "=") && !head->is_template;
    head->is_linkage = token_is(token, "\"C\"");
}

static bool may_be_name(const struct token *token) {
    return token->kind == TOKEN_WORD && !(token->size > 2 && memcmp(token->start, "__", 2) == 0) &&
           !token_among(token, "alignas decltype noexcept operator");
}

static struct function function_of(struct arena *arena, const struct head *head,
                                   const char *scope) {
    const char *open = head->name[1].start;
    size_t size = (size_t)(head->close->start - open) + 1;
    size = size < PARAMETERS_LIMIT_BYTES ? size : PARAMETERS_LIMIT_BYTES;
    return (struct function){
        .name = arena_printf(arena, "%s%s", scope, token_text(arena, head->name)),
        .parameters = text_blank(arena, arena_copy(arena, open, size), "\t\r\n"),
        .is_template = head->is_template,
        .is_kernel = head->is_kernel,
        .is_host = !head->is_kernel && (head->is_host || !head->is_device)};
}

void functions_find(struct arena *arena, struct blob source, struct functions *functions) {
    struct tokens tokens = tokens_read(arena, source);
    const char *scopes[FUNCTIONS_MAX_NESTING] = {""};
    size_t depth = 0;
    struct head head = {0};
    if (!tokens.count)
        return;
    const struct token *end = tokens.items + tokens.count;
    for (const struct token *at = tokens.items; at < end && functions->count < FUNCTIONS_LIMIT;
         at++) {
        if (at->kind == TOKEN_DIRECTIVE) {
            at = token_directive_end(at);
        } else if (token_is(at, "(")) {
            const struct token *close = token_closing(at, end);
            if (!head.name && at > tokens.items && may_be_name(at - 1)) {
                head.name = at - 1;
                head.close = close;
            }
            at = close;
        } else if (token_is(at, "{") && (head.scope || head.is_linkage)) {
            if (++depth == FUNCTIONS_MAX_NESTING)
                return;
            scopes[depth] =
                arena_printf(arena, "%s%s", scopes[depth - 1], head.scope ? head.scope : "");
            head = (struct head){0};
        } else if (token_is(at, "{")) {
            if (head.name && !head.has_value)
                LIST_ADD(arena, *functions, function_of(arena, &head, scopes[depth]));
            at = token_closing(at, end);
            head = (struct head){0};
        } else if (token_among(at, "; }")) {
            depth -= depth > 0 && token_is(at, "}");
            head = (struct head){0};
        } else {
            read_word(arena, at, &head);
        }
    }
}
