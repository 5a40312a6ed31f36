#include "plan/buffers.h"

#include "base/hash.h"
#include "plan/data_file.h"

#define MOST_ELEMENTS (INT64_C(1) << 48)

static const struct node *present(const struct node *map, const char *key) {
    const struct node *node = node_get(map, key);
    return node_present(node) ? node : NULL;
}

static bool read_file(struct scope *scope, const struct node *node, struct buffer_spec *spec) {
    const char *path = experiment_path(scope->scratch, scope->planning->experiment, node->text);
    const struct data_file *file = planning_data_file(scope->planning, path, scope->err);
    if (!file)
        return error_at(scope->err, &node->place, "%s", scope->err->message);
    spec->fill = FILL_FILE;
    spec->file = *file;
    return !spec->type || data_file_suits(file, spec->type, &node->place, scope->err);
}

/* A list of plain numbers is the same for every trial, and may be long. */
static bool read_numbers(struct scope *scope, const struct node *node, struct numbers *numbers) {
    struct planning *planning = scope->planning;
    const char *key = arena_printf(scope->scratch, "%p", (const void *)node);
    const struct numbers *known = map_get(&planning->lists, key);
    if (known) {
        *numbers = *known;
        return true;
    }
    struct nodes items = node_items(scope->scratch, node);
    bool constant = true;
    FOR_EACH (item, items) {
        if (!scope_number(scope, *item, LIST_PUSH(scope->arena, *numbers)))
            return false;
        const struct expr *expr = (*item)->memo->expr;
        constant &= (expr->op == EXPR_NEGATE ? expr->left : expr)->op == EXPR_NUMBER;
    }
    if (constant && items.count) {
        struct numbers *kept = NEW(planning->arena, struct numbers);
        FOR_EACH (number, *numbers)
            LIST_ADD(planning->arena, *kept, *number);
        map_put(&planning->lists, arena_strdup(planning->arena, key), kept);
    }
    return items.count || error_at(scope->err, &node->place, "the list is empty");
}

static bool read_range(struct scope *scope, const struct node *range, struct buffer_spec *spec) {
    if (!read_numbers(scope, range, &spec->numbers))
        return false;
    const struct number *ends = spec->numbers.items;
    double width =
        spec->numbers.count == 2 ? number_to_double(ends[1]) - number_to_double(ends[0]) : 0;
    return (width > 0 && isfinite(width)) ||
           error_at(scope->err, &range->place, "\"random\" takes [low, high], with low below high");
}

static bool read_fill_mapping(struct scope *scope, const struct node *node,
                              struct buffer_spec *spec) {
    const struct node *range = node_get(node, "random"), *expr = present(node, "expr"),
                      *file = present(node, "file");
    if (!!range + !!expr + !!file != 1)
        return error_at(scope->err, &node->place,
                        "a fill takes one of \"random\", \"expr\" and \"file\"");
    if (file)
        return read_file(scope, file, spec);
    if (range)
        return !node_present(range) || read_range(scope, range, spec);
    spec->fill = FILL_EXPRESSION;
    spec->expression = scope_index_expression(scope, expr);
    return spec->expression != NULL;
}

static void fill_with_zeros(struct buffer_spec *spec) {
    static struct number zero;
    spec->fill = FILL_NUMBERS;
    spec->numbers = (struct numbers){.items = &zero, .count = 1};
}

static bool read_fill(struct scope *scope, const struct node *node, struct buffer_spec *spec) {
    struct error *err = scope->err;
    spec->fill_place = node->place;
    spec->states_fill = true;
    if (node->kind == NODE_MAP)
        return read_fill_mapping(scope, node, spec);
    int named = node_choice(node, fill_names);
    if (named == FILL_NUMBERS)
        fill_with_zeros(spec);
    spec->fill = named < 0 ? FILL_NUMBERS : (enum fill_kind)named;
    if (named >= 0 || read_numbers(scope, node, &spec->numbers))
        return true;
    if (node->text && (text_ends(node->text, ".npy") || text_ends(node->text, ".bin")))
        return error_at(err, &node->place, "to fill from a file, write {file: %s}", node->text);
    if (text_equal(node->text, "ones"))
        return error_at(err, &node->place, "to fill with ones, write fill: 1");
    if (node->text && text_is_identifier(node->text) &&
        !layers_entry(scope->layers, SETTING_PARAMS, node->text))
        return error_at(err, &node->place, "unknown fill \"%s\"%s", node->text,
                        text_suggest_or_list(scope->scratch, node->text, strings_of(fill_names),
                                             "the named fills are"));
    return false;
}

static struct buffer_spec new_spec(const struct entry *entry) {
    const struct node *type = present(entry->value, "type");
    struct buffer_spec spec = {
        .name = entry->key->text, .place = entry->key->place, .fill_place = entry->key->place};
    spec.type = type ? (enum scalar_type)node_choice(type, scalar_names) : SCALAR_UNKNOWN;
    spec.seed = hash_string(spec.name);
    return spec;
}

static bool read_seed(struct scope *scope, const struct node *node, struct buffer_spec *spec) {
    int64_t seed;
    if (!present(node, "seed"))
        return true;
    if (!scope_integer(scope, present(node, "seed"), "a seed", INT64_MIN, INT64_MAX, &seed))
        return false;
    spec->seed = pattern_random((uint64_t)seed, 1);
    return true;
}

/* Returns whether it says anything of that. */
static bool read_checking(const struct node *node, struct buffer_spec *spec) {
    const struct node *compare = present(node, "compare"), *output = present(node, "output");
    if (compare)
        spec->compare = (enum compare)node_choice(compare, compare_names);
    if (output)
        spec->output = node_is_true(output) ? OUTPUT_ALWAYS : OUTPUT_NEVER;
    return compare || output;
}

static bool read_buffer(struct scope *scope, const struct node *node, struct buffer_spec *spec) {
    const struct node *count = node->kind == NODE_SCALAR ? node : present(node, "count");
    const struct node *fill = present(node, "fill");
    read_checking(node, spec);
    if (!fill && spec->compare == COMPARE_SUM)
        fill_with_zeros(spec);
    if ((fill && !read_fill(scope, fill, spec)) || !read_seed(scope, node, spec))
        return false;
    if (count)
        return scope_integer(scope, count, "a buffer's count", 1, MOST_ELEMENTS, &spec->count);
    if (fill && fill->kind == NODE_LIST)
        spec->count = (int64_t)spec->numbers.count;
    return spec->count || spec->fill == FILL_FILE ||
           error_at(scope->err, &spec->place, "the buffer \"%s\" needs a count", spec->name);
}

static bool read_symbol(struct scope *scope, const struct node *node, struct buffer_spec *spec) {
    const struct node *fill = present(node, "fill");
    bool is_fill = node->kind != NODE_MAP || node_get(node, "random") || node_get(node, "expr") ||
                   node_get(node, "file");
    if (read_checking(node, spec) && !fill && !is_fill)
        spec->fill = FILL_NONE;
    return read_seed(scope, node, spec) &&
           (!(fill || is_fill) || read_fill(scope, fill ? fill : node, spec));
}

struct strings buffers_names(struct arena *arena, const struct trial *trial) {
    struct strings names = {0};
    FOR_EACH (spec, trial->buffers)
        LIST_ADD(arena, names, spec->name);
    return names;
}

bool buffers_find(struct scope *scope, const struct trial *trial, const struct node *node,
                  size_t *index) {
    for (*index = 0; *index < trial->buffers.count; ++*index) {
        const struct buffer_spec *spec = &trial->buffers.items[*index];
        if (text_equal(spec->name, node->text))
            return !spec->error || error_input(scope->err, "%s", spec->error->message);
    }
    struct strings names = buffers_names(scope->scratch, trial);
    return error_at(scope->err, &node->place, "there is no buffer \"%s\"%s", node->text,
                    text_suggest_or_list(scope->scratch, node->text, names, "the buffers are"));
}

static bool read_expected(struct scope *scope, struct trial *trial) {
    const struct node *expect = layers_entry(scope->layers, SETTING_CHECK, "expect");
    if (expect)
        FOR_EACH (entry, expect->entries) {
            size_t index;
            struct buffer_spec spec = new_spec(entry);
            if (!node_present(entry->value))
                continue;
            if (!buffers_find(scope, trial, entry->key, &index) ||
                !read_file(scope, entry->value, &spec))
                return false;
            LIST_ADD(scope->arena, trial->expected, spec);
        }
    return true;
}

bool buffers_read(struct scope *scope, struct trial *trial) {
    const struct node *buffers = layers_value(scope->layers, SETTING_BUFFERS);
    if (buffers)
        FOR_EACH (entry, buffers->entries) {
            struct buffer_spec spec = new_spec(entry);
            if (!read_buffer(scope, entry->value, &spec))
                spec.error =
                    memcpy(NEW(scope->arena, struct error), scope->err, sizeof *scope->err);
            LIST_ADD(scope->arena, trial->buffers, spec);
        }
    struct entries symbols = layers_entries(scope->scratch, scope->layers, SETTING_SYMBOLS);
    FOR_EACH (entry, symbols) {
        struct buffer_spec spec = new_spec(entry);
        if (!read_symbol(scope, entry->value, &spec))
            return false;
        LIST_ADD(scope->arena, trial->symbols, spec);
    }
    return read_expected(scope, trial);
}
