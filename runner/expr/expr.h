/* Arithmetic expressions. Messages carry no place: the caller knows where the text came from. */
#pragma once

#include "base/error.h"
#include "model/number.h"

enum { EXPR_LIMIT_DEPTH = 64 };

enum expr_op {
    EXPR_NUMBER,
    EXPR_NAME,
    EXPR_IS, /* name == "word" */
    EXPR_NEGATE,
    EXPR_NOT,
    EXPR_OR,
    EXPR_AND,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_AT_MOST,
    EXPR_AT_LEAST,
    EXPR_LESS,
    EXPR_GREATER,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_POWER,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_CEIL_DIV,
    EXPR_FLOOR_DIV,
};

struct expr {
    enum expr_op op;
    int height;
    struct number number;
    const char *name, *word;
    const struct expr *left, *right;
};

const struct expr *expr_parse(struct arena *arena, const char *text, struct error *err);
/* Of an operator or a function with two operands. */
const char *expr_spelling(enum expr_op op, bool *is_call);
