#include "plan/scope.h"

#include <ctype.h>
#include <inttypes.h>

struct known {
    bool done; /* false while it is being worked out */
    struct number value;
};

static const char *const built_in[] = {"block_x",  "block_y",  "block_z",
                                       "sm_count", "l2_bytes", NULL};

struct scope scope_over(const struct scope *outer, struct layers layers) {
    struct map empty = {.arena = outer->scratch};
    return (struct scope){.planning = outer->planning,
                          .arena = outer->arena,
                          .scratch = outer->scratch,
                          .err = outer->err,
                          .layers = layers,
                          .known = empty,
                          .spelled = empty};
}

/* Puts the node's place before the current error, unless a value that it uses is to blame. */
static bool blame(struct scope *scope, const struct node *node) {
    if (!scope->placed)
        error_at(scope->err, &node->place, "%s", scope->err->message);
    scope->placed = scope->depth > 0;
    return false;
}

static const struct expr *parsed(struct scope *scope, const struct node *node) {
    struct error *err = scope->err;
    if (node->kind == NODE_LIST)
        error_input(err, "one value is needed here; to try several, list them under \"sweep\"");
    else if (node->kind != NODE_SCALAR)
        error_input(err, "a number or an expression is needed here");
    else if (!node->memo->expr)
        node->memo->expr = expr_parse(scope->planning->experiment->arena, node->text, err);
    return node->kind == NODE_SCALAR ? node->memo->expr : NULL;
}

static bool lookup(void *context, const char *name, struct number *value, struct error *err);
static const char *spell(void *context, const char *name, struct error *err);

static struct expr_names names_of(struct scope *scope) {
    return (struct expr_names){.lookup = lookup, .context = scope, .spell = spell};
}

static bool evaluate_with(struct scope *scope, const struct expr *expr, struct expr_names names,
                          struct number *value) {
    scope->depth++;
    bool ok = expr && expr_evaluate(expr, &names, value, scope->err);
    scope->depth--;
    return ok;
}

static bool evaluate(struct scope *scope, const struct expr *expr, struct number *value) {
    return evaluate_with(scope, expr, names_of(scope), value);
}

static bool evaluate_text(struct scope *scope, const char *text, struct number *value) {
    return evaluate(scope, expr_parse(scope->scratch, text, scope->err), value);
}

bool scope_number(struct scope *scope, const struct node *node, struct number *value) {
    return evaluate(scope, parsed(scope, node), value) || blame(scope, node);
}

static bool unknown_name(struct scope *scope, const char *name, struct error *err) {
    struct strings names = {0};
    static const enum setting homes[] = {SETTING_PARAMS, SETTING_DEFINES};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        struct entries entries = layers_entries(scope->scratch, scope->layers, homes[i]);
        FOR_EACH (entry, entries)
            LIST_ADD(scope->scratch, names, entry->key->text);
    }
    for (const char *const *other = built_in; *other; other++)
        LIST_ADD(scope->scratch, names, *other);
    const char *hint = text_suggest_or_list(scope->scratch, name, names, "the names are");
    if (!text_nearest(name, names) && strlen(name) > 1 &&
        !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")])
        hint = "; expressions cannot see the source's macros, so give it under \"defines\" or "
               "\"params\"";
    return error_input(err, "unknown name \"%s\"%s", name, hint);
}

static bool built_in_value(struct scope *scope, const char *name, struct number *value) {
    const struct device *device = scope->planning->device;
    int64_t block[3];
    if (text_starts(name, "block_")) {
        if (!scope_block(scope, block))
            return false;
        *value = number_whole(block[name[strlen("block_")] - 'x']);
        return true;
    }
    scope->planning->reads.device = true;
    *value = number_whole(text_equal(name, "sm_count") ? device->sm_count : device->l2_bytes);
    return true;
}

static const char *word_hint(struct scope *scope, const char *name, const struct expr *value) {
    return value && value->op == EXPR_NAME
               ? arena_printf(scope->scratch, "; to test a word, write %s == \"%s\"", name,
                              value->name)
               : "";
}

/* A remainder, or a comparison of words, would mean one thing here and another to the compiler. */
static bool define_value(struct scope *scope, const char *name, const struct node *node,
                         struct number *value) {
    const char *text = node_present(node) ? scope_substitute(scope, node) : "1";
    if (!text)
        return false;
    struct error *err = scope->err;
    const struct expr *expr =
        text == node->text ? parsed(scope, node) : expr_parse(scope->scratch, text, err);
    if (evaluate_with(scope, expr, (struct expr_names){.lookup = lookup, .context = scope},
                      value) &&
        !value->has_remainder)
        return true;
    scope->placed = false;
    return error_input(err, "the define %s is \"%s\", which is not a number%s", name, text,
                       word_hint(scope, name, expr));
}

static bool within_depth(const struct scope *scope, struct error *err) {
    return scope->depth <= EXPR_LIMIT_DEPTH ||
           error_input(err, "values use each other deeper than the limit of 64");
}

static void note_use(struct scope *scope, const char *param) {
    struct planning *planning = scope->planning;
    if (!map_get(&planning->read_params, param))
        map_put(&planning->read_params, arena_strdup(planning->arena, param), planning);
}

static bool lookup(void *context, const char *name, struct number *value, struct error *err) {
    struct scope *scope = context;
    struct known *known = map_get(&scope->known, name);
    if (known) {
        *value = known->value;
        return known->done || error_input(err, "\"%s\" depends on itself", name);
    }
    if (!within_depth(scope, err))
        return false;
    const struct node *param = layers_entry(scope->layers, SETTING_PARAMS, name);
    const struct node *define = param ? NULL : layers_entry(scope->layers, SETTING_DEFINES, name);
    if (!param && !define && !strings_contain(strings_of(built_in), name))
        return unknown_name(scope, name, err);
    if (param)
        note_use(scope, name);
    if (param && scope_is_word(scope, name))
        return error_input(
            err,
            "the param %s is the word \"%s\", not a number; to test a word, write %s == \"%s\"",
            name, param->text, name, param->text);
    /* Most of a sweep's values are plain numbers, and `where` reads up to millions of them. */
    const struct node *node = param ? param : define;
    if (node && node->kind == NODE_SCALAR && node->memo->expr &&
        node->memo->expr->op == EXPR_NUMBER) {
        *value = node->memo->expr->number;
        return true;
    }
    known = NEW(scope->scratch, struct known);
    map_put(&scope->known, name, known);
    known->done = param    ? scope_number(scope, param, &known->value)
                  : define ? define_value(scope, name, define, &known->value)
                           : built_in_value(scope, name, &known->value);
    if (!known->done)
        map_put(&scope->known, name, NULL);
    *value = known->value;
    return known->done;
}

bool scope_integer(struct scope *scope, const struct node *node, const char *what, int64_t least,
                   int64_t most, int64_t *value) {
    struct error *err = scope->err;
    struct number number;
    __int128 whole = 0;
    if (!scope_number(scope, node, &number))
        return false;
    bool is_whole = number_to_whole(number, &whole);
    *value = (int64_t)whole;
    if (is_whole && whole >= least && whole <= most)
        return true;
    const char *text = number_text(scope->scratch, number);
    const char *found = text_equal(text, node->text)
                            ? text
                            : arena_printf(scope->scratch, "%s = %s", node->text, text);
    if (!is_whole && fabs(number.real) < 0x1p63)
        error_input(err, "%s must be a whole number, not %s%s", what, found,
                    number.has_remainder ? "; to round a division, use ceil_div(a, b) or "
                                           "floor_div(a, b)"
                                         : "");
    else if (number_to_double(number) < (double)least)
        error_input(err, "%s must be at least %" PRId64 ", not %s", what, least, found);
    else
        error_input(err, "%s must be at most %" PRId64 ", not %s", what, most, found);
    return blame(scope, node);
}

bool scope_amount(struct scope *scope, const struct node *node, const char *what, double *value) {
    struct number number;
    if (!node)
        return true;
    if (!scope_number(scope, node, &number))
        return false;
    *value = number_to_double(number);
    return (*value >= 0 && isfinite(*value)) ||
           error_at(scope->err, &node->place, "%s must be a number from 0 up", what);
}

bool scope_sizes(struct scope *scope, const struct node *node, const char *what, int64_t sizes[3]) {
    struct nodes items = node_items(scope->scratch, node);
    sizes[0] = sizes[1] = sizes[2] = 1;
    if (items.count < 1 || items.count > 3) {
        error_input(scope->err,
                    "%s takes 1 to 3 sizes (x, y, z), not %zu; to try several values, put the list "
                    "under \"sweep\"",
                    what, items.count);
        return blame(scope, node);
    }
    for (size_t i = 0; i < items.count; i++)
        if (!scope_integer(scope, items.items[i], what, 1, INT64_C(1) << 48, &sizes[i]))
            return false;
    return true;
}

bool scope_block(struct scope *scope, int64_t block[3]) {
    const struct node *node = layers_value(scope->layers, SETTING_BLOCK);
    memcpy(block, (int64_t[]){256, 1, 1}, 3 * sizeof *block);
    return !node || scope_sizes(scope, node, "\"block\"", block);
}

static bool is_inserted_somewhere(struct scope *scope, const char *name) {
    const struct experiment *experiment = scope->planning->experiment;
    struct strings texts = {.items = experiment->overrides.items,
                            .count = experiment->overrides.count};
    LIST_ADD(scope->scratch, texts, experiment->text);
    FOR_EACH (text, texts)
        if (strstr(*text, arena_printf(scope->scratch, "$%s", name)) ||
            strstr(*text, arena_printf(scope->scratch, "${%s}", name)))
            return true;
    return false;
}

/* Only where the file inserts it with $: elsewhere an unknown name is far more likely a slip. */
bool scope_is_word(struct scope *scope, const char *name) {
    const struct node *param = layers_entry(scope->layers, SETTING_PARAMS, name);
    if (!param || param->kind != NODE_SCALAR)
        return false;
    const char *text = param->text;
    if (!isalpha((unsigned char)text[0]) && text[0] != '_')
        return false;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_: ", *at))
            return false;
    return node_choice(param, (const char *const[]){"true", "false", NULL}) < 0 &&
           !layers_entry(scope->layers, SETTING_PARAMS, text) &&
           !layers_entry(scope->layers, SETTING_DEFINES, text) &&
           !strings_contain(strings_of(built_in), text) && is_inserted_somewhere(scope, name);
}

/* The text for $name or ${name}. A define that is no number, such as a type, goes in as it is. */
static const char *insertion(struct scope *scope, const char *name) {
    if (scope_is_word(scope, name))
        return layers_entry(scope->layers, SETTING_PARAMS, name)->text;
    struct number value;
    if (evaluate_text(scope, name, &value))
        return number_text(scope->scratch, value);
    const struct node *define = layers_entry(scope->layers, SETTING_DEFINES, name);
    if (!node_present(define) || strchr(define->text, '$') ||
        layers_entry(scope->layers, SETTING_PARAMS, name))
        return NULL;
    scope->placed = false;
    return define->text;
}

static const char *spell(void *context, const char *name, struct error *err) {
    struct scope *scope = context;
    const struct node *define = layers_entry(scope->layers, SETTING_DEFINES, name);
    const char *text = map_get(&scope->spelled, name);
    if (text || !within_depth(scope, err))
        return text;
    bool is_text = node_present(define) && !layers_entry(scope->layers, SETTING_PARAMS, name);
    text = is_text ? scope_substitute(scope, define) : insertion(scope, name);
    map_put(&scope->spelled, name, text);
    return text;
}

const char *scope_substitute(struct scope *scope, const struct node *node) {
    if (!strchr(node->text, '$'))
        return node->text;
    struct text out = {.arena = scope->scratch};
    for (const char *at = node->text; *at;) {
        if (at[0] != '$' || at[1] == '$') {
            text_append(&out, at, 1);
            at += at[0] == '$' ? 2 : 1;
            continue;
        }
        bool braces = at[1] == '{';
        const char *start = at + 1 + braces, *end = braces ? strchrnul(start, '}') : start;
        while (!braces && (isalnum((unsigned char)*end) || *end == '_'))
            end++;
        const char *value = NULL;
        if (end == start || (braces && !*end))
            error_input(scope->err, "$ starts $name or ${name}; write $$ for a $");
        else
            value = insertion(scope, arena_copy(scope->scratch, start, (size_t)(end - start)));
        if (!value) {
            blame(scope, node);
            return NULL;
        }
        text_add(&out, value);
        at = end + braces;
    }
    return arena_strdup(scope->arena, text_string(&out));
}

/* The first name in the expression that is a param and no macro, or NULL. */
static const char *param_in(struct scope *scope, const struct expr *expr) {
    if (expr && expr->op == EXPR_NAME)
        return layers_entry(scope->layers, SETTING_PARAMS, expr->name) &&
                       !layers_entry(scope->layers, SETTING_DEFINES, expr->name)
                   ? expr->name
                   : NULL;
    const char *left = expr ? param_in(scope, expr->left) : NULL;
    return left || !expr || expr->right == expr->left ? left : param_in(scope, expr->right);
}

/* Refuses what would mean one thing in an expression and another to the compiler. */
static bool check_define(struct scope *scope, const struct node *node, const char *text) {
    struct error *err = scope->err;
    const struct expr *expr = expr_parse(scope->scratch, text, err);
    const char *param = param_in(scope, expr);
    if (strchr(text, '\n'))
        return error_at(err, &node->place, "a define's value must be on one line");
    if (param)
        return error_at(err, &node->place,
                        "the compiler does not know the param \"%s\"; write $%s for its value, or, "
                        "for the kernel's own %s, a -D under \"flags\"",
                        param, param, param);
    if (strchr(text, '^') && !text[strspn(text, "0123456789^ ")])
        return error_at(err, &node->place,
                        "%s is exclusive or in C; write ** for a power, or (%s) if that is meant",
                        text, text);
    if (expr && expr->op == EXPR_NUMBER && !expr->number.is_real && strpbrk(text, "0123456789") &&
        strpbrk(text, "eE") && !strpbrk(text, "xX")) {
        const char *digits = number_text(scope->scratch, expr->number);
        return error_at(err, &node->place, "%s is a double in C; write %s for an integer, or %s.0",
                        text, digits, digits);
    }
    return true;
}

/* Numbers that C would refuse (2**10, 1_000) or read otherwise (010) are passed as their values. */
const char *scope_define(struct scope *scope, const struct node *value) {
    const char *text = node_present(value) ? scope_substitute(scope, value) : "1";
    if (!text || !check_define(scope, value, text))
        return NULL;
    const char *digits = text + (text[0] == '-');
    bool literal = isdigit((unsigned char)digits[0]) && !strpbrk(digits, " +-*/%<>()");
    bool foreign = strstr(text, "**") || (literal && strchr(digits, '_')) ||
                   (literal && digits[0] == '0' && isdigit((unsigned char)digits[1]));
    struct number number;
    bool converted = foreign && evaluate_text(scope, text, &number);
    scope->placed = false;
    return converted ? number_text(scope->arena, number) : text;
}

const char *scope_index_expression(struct scope *scope, const struct node *node) {
    const struct expr *expr = parsed(scope, node);
    struct expr_names names = names_of(scope);
    scope->depth++;
    const char *text = expr ? expr_specialise(scope->scratch, expr, &names, "i", scope->err) : NULL;
    scope->depth--;
    if (!text)
        blame(scope, node);
    return text ? arena_strdup(scope->arena, text) : NULL;
}
