/* Working out a parsed expression. */
#pragma once

#include "expr/expr.h"

/* Gives names their values. */
struct expr_names {
    bool (*lookup)(void *context, const char *name, struct number *value, struct error *err);
    void *context;
    /* A name's value as text, or NULL on failure. Without this, words cannot be compared. */
    const char *(*spell)(void *context, const char *name, struct error *err);
};

/* Overflow and division by zero are errors. */
bool expr_evaluate(const struct expr *expr, const struct expr_names *names, struct number *value,
                   struct error *err);
/* Text for the same expression with every name but `kept` replaced by its value. */
const char *expr_specialise(struct arena *arena, const struct expr *expr,
                            const struct expr_names *names, const char *kept, struct error *err);
