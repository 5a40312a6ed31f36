#include <string.h>

#include "expr/evaluate.h"
#include "target.h"

/* Three names have values, which are themselves written as expressions. */
static bool look_up(void *context, const char *name, struct number *value, struct error *err) {
    const char *text = !strcmp(name, "n")   ? "9223372036854775807"
                       : !strcmp(name, "i") ? "-3"
                       : !strcmp(name, "x") ? "0.5"
                                            : NULL;
    return text ? expr_evaluate(expr_parse(context, text, err), NULL, value, err)
                : error_input(err, "unknown name");
}

static const char *spell(void *context, const char *name, struct error *err) {
    (void)context, (void)err;
    return name;
}

void fuzz(struct arena *arena, struct blob input) {
    struct error err = {0};
    struct expr_names names = {look_up, arena, spell};
    const struct expr *expr = expr_parse(arena, input.data, &err);
    struct number value;
    if (!explained(expr, &err))
        return;
    explained(expr_evaluate(expr, &names, &value, &err), &err);
    const char *text = expr_specialise(arena, expr, &names, "i", &err);
    expr = text ? expr_parse(arena, text, &err) : NULL;
    explained(expr && expr_evaluate(expr, &names, &value, &err), &err);
}
