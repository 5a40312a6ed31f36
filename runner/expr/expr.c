#include "expr/expr.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

enum level {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_POWER,
    LEVEL_CALL,
};

/* A spelling comes before any that it starts with. */
static const struct spelling {
    const char *text;
    enum expr_op op;
    enum level level;
} spellings[] = {
    {"or", EXPR_OR, LEVEL_OR},
    {"||", EXPR_OR, LEVEL_OR},
    {"and", EXPR_AND, LEVEL_AND},
    {"&&", EXPR_AND, LEVEL_AND},
    {"<<", EXPR_SHIFT_LEFT, LEVEL_SHIFT},
    {">>", EXPR_SHIFT_RIGHT, LEVEL_SHIFT},
    {"==", EXPR_EQUAL, LEVEL_COMPARE},
    {"!=", EXPR_UNEQUAL, LEVEL_COMPARE},
    {"<=", EXPR_AT_MOST, LEVEL_COMPARE},
    {">=", EXPR_AT_LEAST, LEVEL_COMPARE},
    {"<", EXPR_LESS, LEVEL_COMPARE},
    {">", EXPR_GREATER, LEVEL_COMPARE},
    {"+", EXPR_ADD, LEVEL_SUM},
    {"-", EXPR_SUBTRACT, LEVEL_SUM},
    {"**", EXPR_POWER, LEVEL_POWER},
    {"*", EXPR_MULTIPLY, LEVEL_PRODUCT},
    {"//", EXPR_FLOOR_DIV, LEVEL_PRODUCT},
    {"/", EXPR_DIVIDE, LEVEL_PRODUCT},
    {"%", EXPR_REMAINDER, LEVEL_PRODUCT},
    {"min", EXPR_MIN, LEVEL_CALL},
    {"max", EXPR_MAX, LEVEL_CALL},
    {"ceil_div", EXPR_CEIL_DIV, LEVEL_CALL},
    {"floor_div", EXPR_FLOOR_DIV, LEVEL_CALL},
};

struct parser {
    struct arena *arena;
    const char *text, *at;
    int depth;
    struct error *err;
};

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

/* Text pasted from a page has no-break spaces. */
static void skip_space(struct parser *parser) {
    for (;;)
        if (isspace((unsigned char)*parser->at))
            parser->at++;
        else if (text_starts(parser->at, "\xc2\xa0"))
            parser->at += 2;
        else
            return;
}

static bool sees(struct parser *parser, const char *token) {
    skip_space(parser);
    return text_starts(parser->at, token) &&
           !(in_word(token[0]) && in_word(parser->at[strlen(token)]));
}

static bool accept(struct parser *parser, const char *token) {
    if (!sees(parser, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static const struct expr *fail(struct parser *parser, const char *why) {
    error_input(parser->err, "cannot read \"%.80s%s\": %s", parser->text,
                strlen(parser->text) > 80 ? "..." : "", why);
    return NULL;
}

static const struct expr *unexpected(struct parser *parser) {
    const char *at = parser->at;
    if (!*at && text_ends(parser->text, "%"))
        return fail(parser, "% is a remainder here; write 1% as 0.01");
    if (!*at)
        return fail(parser, "it ends too soon; inside [ ] or { }, put quotes around an expression");
    if (*at == '^')
        return fail(parser, "^ is exclusive or in C and a power elsewhere; write ** for a power");
    if (*at == ',')
        return fail(parser, "a comma may be a decimal mark, a thousands separator or a list; write "
                            "1.5, 1_500 or [1, 5]");
    if (*at == '=')
        return fail(parser, "write == to compare");
    if (*at == '$')
        return fail(parser, "an expression names a value without $");
    if (is_quote(*at))
        return fail(parser,
                    "a word in quotes goes after a name and == or !=, as in T == \"float\"");
    return fail(parser, arena_printf(parser->arena, "unexpected \"%.20s\"", at));
}

static const struct expr *too_deep(struct parser *parser) {
    return fail(parser, "it is nested deeper than the limit of 64");
}

static const struct expr *leaf(struct parser *parser, struct expr value) {
    return memcpy(NEW(parser->arena, struct expr), &value, sizeof value);
}

/* An operand that is NULL has already failed. A unary operator passes its operand twice. */
static const struct expr *combine(struct parser *parser, enum expr_op op, const struct expr *left,
                                  const struct expr *right) {
    if (!left || !right)
        return NULL;
    int height = 1 + (left->height > right->height ? left->height : right->height);
    if (height > EXPR_LIMIT_DEPTH)
        return too_deep(parser);
    return leaf(parser, (struct expr){.op = op, .height = height, .left = left, .right = right});
}

/* The literal's characters, without the separators of 1_000 and 1'000. */
static const char *scan_literal(struct parser *parser, bool hex) {
    struct text digits = {.arena = parser->arena};
    for (char last = 0;; parser->at++) {
        char c = *parser->at;
        bool exponent_sign = (c == '+' || c == '-') && !hex && tolower((unsigned char)last) == 'e';
        if (!in_word(c) && c != '.' && c != '\'' && !exponent_sign)
            return text_string(&digits);
        if (c != '_' && c != '\'')
            text_append(&digits, &c, 1);
        last = c;
    }
}

/* Reads digits of `base` that may end in C's u and l. Saturates just past 64 bits. */
static bool whole_literal(const char *digits, int base, __int128 *whole) {
    const char *at = digits;
    for (*whole = 0; isxdigit((unsigned char)*at); at++) {
        int digit =
            isdigit((unsigned char)*at) ? *at - '0' : tolower((unsigned char)*at) - 'a' + 10;
        if (digit >= base)
            return false;
        *whole = *whole > UINT64_MAX ? *whole : *whole * base + digit;
    }
    return at > digits && !at[strspn(at, "uUlL")];
}

static const struct expr *parse_number(struct parser *parser) {
    int mark = parser->at[0] == '0' ? tolower((unsigned char)parser->at[1]) : 0;
    int base = mark == 'x' ? 16 : mark == 'b' ? 2 : mark == 'o' ? 8 : 10;
    const char *digits = scan_literal(parser, base == 16);
    __int128 whole;
    if (whole_literal(digits + (base == 10 ? 0 : 2), base, &whole))
        return whole > UINT64_MAX ? fail(parser, "the number does not fit in 64 bits")
                                  : leaf(parser, (struct expr){.number = number_whole(whole)});
    char *end;
    double real = strtod(digits, &end);
    if (*end == 'x' && isdigit((unsigned char)end[1]))
        return fail(parser, "write a shape as a list, such as [16, 16], and a product with *");
    if (end == digits || (*end && (tolower((unsigned char)*end) != 'f' || end[1])))
        return fail(parser,
                    arena_printf(parser->arena,
                                 "\"%.40s\" is not a number; write one such as 4096, 2**12, "
                                 "4 * 1024 or 1.5e3",
                                 digits));
    if (!isfinite(real))
        return fail(parser, "the number is too large");
    /* 1e6 is how people write a million; 2.0 and 2f are meant as reals. */
    bool is_whole = !strpbrk(digits, ".fF") && number_to_whole(number_real(real), &whole);
    return leaf(parser,
                (struct expr){.number = is_whole ? number_whole(whole) : number_real(real)});
}

static const struct expr *parse_level(struct parser *parser, enum level least);

static const struct expr *parse_call(struct parser *parser, const char *name) {
    struct strings functions = {0};
    const struct spelling *function = NULL;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i].level == LEVEL_CALL) {
            LIST_ADD(parser->arena, functions, spellings[i].text);
            function = text_equal(spellings[i].text, name) ? &spellings[i] : function;
        }
    if (text_equal(name, "sizeof"))
        return fail(parser, "there is no sizeof; a buffer's count is of elements, so leave it out, "
                            "and for \"shared\" or \"work\" write the bytes");
    if (text_equal(name, "dim3"))
        return fail(parser, "a shape is a list, such as [16, 16]");
    if (!function)
        return fail(parser, arena_printf(parser->arena, "there is no function \"%.40s\"%s", name,
                                         text_suggest_or_list(parser->arena, name, functions,
                                                              "the functions are")));
    const struct expr *result = parse_level(parser, LEVEL_OR);
    int count = 1;
    for (; result && accept(parser, ","); count++)
        result = combine(parser, function->op, result, parse_level(parser, LEVEL_OR));
    if (result && !accept(parser, ")"))
        return unexpected(parser);
    if (result && (count < 2 || (count > 2 && function->op >= EXPR_CEIL_DIV)))
        return fail(parser, arena_printf(parser->arena, "%s takes two arguments", name));
    return result;
}

static const struct expr *parse_name(struct parser *parser) {
    const char *start = parser->at;
    while (in_word(*parser->at))
        parser->at++;
    const char *name = arena_copy(parser->arena, start, (size_t)(parser->at - start));
    if (accept(parser, "("))
        return parse_call(parser, name);
    if (strcasecmp(name, "true") == 0 || strcasecmp(name, "false") == 0)
        return leaf(parser, (struct expr){.number = number_whole(strcasecmp(name, "true") == 0)});
    return leaf(parser, (struct expr){.op = EXPR_NAME, .name = name});
}

static const struct expr *parse_operand(struct parser *parser) {
    const struct expr *inner;
    if (accept(parser, "not")) {
        inner = parse_level(parser, LEVEL_NOT);
        return combine(parser, EXPR_NOT, inner, inner);
    }
    char first = *parser->at;
    if (accept(parser, "-") || accept(parser, "+") || accept(parser, "!")) {
        inner = parse_level(parser, LEVEL_SIGN);
        return first == '+' ? inner
                            : combine(parser, first == '-' ? EXPR_NEGATE : EXPR_NOT, inner, inner);
    }
    if (accept(parser, "(")) {
        inner = parse_level(parser, LEVEL_OR);
        return !inner || accept(parser, ")") ? inner : unexpected(parser);
    }
    if (accept(parser, ".inf"))
        return leaf(parser, (struct expr){.number = number_real(INFINITY)});
    if (accept(parser, ".nan"))
        return leaf(parser, (struct expr){.number = number_real(NAN)});
    if (isdigit((unsigned char)first) || first == '.')
        return parse_number(parser);
    return in_word(first) ? parse_name(parser) : unexpected(parser);
}

static const struct spelling *next_operator(struct parser *parser) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i].level != LEVEL_CALL && sees(parser, spellings[i].text))
            return &spellings[i];
    return NULL;
}

static bool compares_word(struct parser *parser, const struct expr *left, enum expr_op op) {
    skip_space(parser);
    return left->op == EXPR_NAME && (op == EXPR_EQUAL || op == EXPR_UNEQUAL) &&
           is_quote(*parser->at);
}

static const struct expr *parse_word(struct parser *parser, const char *name, enum expr_op op) {
    const char *start = parser->at + 1, *end = strchr(start, *parser->at);
    if (!end)
        return fail(parser, "a quote is not closed");
    parser->at = end + 1;
    const struct spelling *next = next_operator(parser);
    if (next && next->level > LEVEL_COMPARE)
        return fail(parser, "a word has no arithmetic; put the comparison in parentheses");
    const char *word = arena_copy(parser->arena, start, (size_t)(end - start));
    const struct expr *is = leaf(parser, (struct expr){.op = EXPR_IS, .name = name, .word = word});
    return op == EXPR_EQUAL ? is : combine(parser, EXPR_NOT, is, is);
}

static const struct expr *parse_level(struct parser *parser, enum level least) {
    if (parser->depth > EXPR_LIMIT_DEPTH)
        return too_deep(parser);
    parser->depth++;
    const struct expr *left = parse_operand(parser);
    const struct spelling *next;
    for (bool compared = false; left && (next = next_operator(parser)) && next->level >= least;) {
        if (compared && next->level == LEVEL_COMPARE)
            return fail(parser, "comparisons do not chain; join them with \"and\"");
        compared = next->level == LEVEL_COMPARE;
        parser->at += strlen(next->text);
        enum level right = next->level == LEVEL_POWER ? LEVEL_SIGN : next->level + 1;
        left = compares_word(parser, left, next->op)
                   ? parse_word(parser, left->name, next->op)
                   : combine(parser, next->op, left, parse_level(parser, right));
    }
    parser->depth--;
    return left;
}

const struct expr *expr_parse(struct arena *arena, const char *text, struct error *err) {
    struct parser parser = {.arena = arena, .text = text, .at = text, .depth = 0, .err = err};
    const struct expr *expr = parse_level(&parser, LEVEL_OR);
    skip_space(&parser);
    return expr && *parser.at ? unexpected(&parser) : expr;
}

const char *expr_spelling(enum expr_op op, bool *is_call) {
    const struct spelling *spelling = spellings;
    while (spelling->op != op)
        spelling++;
    *is_call = spelling->level == LEVEL_CALL;
    return spelling->text;
}
