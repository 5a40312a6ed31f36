/* The names that one trial's expressions may use, and reading its scalars by the type expected. */
#pragma once

#include "experiment/layers.h"
#include "expr/evaluate.h"
#include "plan/planning.h"

struct scope {
    struct planning *planning;
    struct arena *arena;   /* the trial's */
    struct arena *scratch; /* for what need not outlive the trial's reading */
    struct error *err;
    struct layers layers;
    struct map known;   /* params and defines, as they are worked out */
    struct map spelled; /* the text of those that were compared with a word */
    int depth;
    bool placed; /* the current error already names its place */
};

/* A scope over other layers, with the planning, arenas and error of `outer`. */
struct scope scope_over(const struct scope *outer, struct layers layers);

/* All of these fail with a message that starts with the node's place. `what` names the value in
 * it: "a block's size". */
bool scope_number(struct scope *scope, const struct node *node, struct number *value);
bool scope_integer(struct scope *scope, const struct node *node, const char *what, int64_t least,
                   int64_t most, int64_t *value);
/* A finite number that is not negative. A NULL node leaves `*value` alone. */
bool scope_amount(struct scope *scope, const struct node *node, const char *what, double *value);
/* 1 to 3 positive sizes; the rest are 1. */
bool scope_sizes(struct scope *scope, const struct node *node, const char *what, int64_t sizes[3]);
bool scope_block(struct scope *scope, int64_t block[3]);

/* The rest return text in the trial's arena, or NULL. This one replaces $name and ${expression}. */
const char *scope_substitute(struct scope *scope, const struct node *node);
/* A define's value as the compiler should get it. */
const char *scope_define(struct scope *scope, const struct node *value);
/* Whether the param is a word for $name to insert, such as a type, and not a number. */
bool scope_is_word(struct scope *scope, const char *name);
/* An expression in which only the name i is left. */
const char *scope_index_expression(struct scope *scope, const struct node *node);
