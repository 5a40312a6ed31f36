#include "plan/values.h"

#include "plan/buffers.h"

/* One value as it is written, without a type that it states. */
struct written {
    struct scope *scope;
    const struct trial *trial;
    const struct node *node;
};

static bool read_value(struct scope *scope, const struct trial *trial, const struct node *node,
                       struct value *value);

static bool is_list(struct written in) {
    return in.node->kind == NODE_LIST;
}

static bool read_list(struct written in, struct value *value) {
    FOR_EACH (item, in.node->items)
        if (!read_value(in.scope, in.trial, *item, LIST_PUSH(in.scope->arena, value->items)))
            return false;
    return true;
}

static bool is_null(struct written in) {
    return !node_present(in.node) || text_equal(in.node->text, "nullptr");
}

/* The x of `x`, or of `x + offset`. */
static const char *buffer_name(struct written in) {
    struct arena *scratch = in.scope->scratch;
    return text_trim(scratch, arena_copy(scratch, in.node->text, strcspn(in.node->text, "+")));
}

static bool is_pointer(struct written in) {
    return strings_contain(buffers_names(in.scope->scratch, in.trial), buffer_name(in));
}

static bool read_pointer(struct written in, struct value *value) {
    struct scope *scope = in.scope;
    const struct node *name = node_scalar(scope->scratch, buffer_name(in), in.node->place);
    const char *plus = strchr(in.node->text, '+');
    if (!buffers_find(scope, in.trial, name, &value->buffer))
        return false;
    if (!plus)
        return true;
    /* Parsed here, or each reading of the trial would leave it in the experiment's arena. */
    struct node *node = node_scalar(scope->scratch, plus + 1, in.node->place);
    node->memo->expr = expr_parse(scope->scratch, node->text, scope->err);
    int64_t offset = 0;
    bool ok = scope_integer(scope, node, "an offset", 0, INT64_C(1) << 48, &offset);
    value->number = number_whole(offset);
    return ok;
}

static bool read_number(struct written in, struct value *value) {
    struct scope *scope = in.scope;
    if (scope_number(scope, in.node, &value->number))
        return true;
    const char *hint =
        text_suggest(scope->scratch, in.node->text, buffers_names(scope->scratch, in.trial));
    return *hint &&
           error_at(scope->err, &in.node->place, "unknown name \"%s\"%s", in.node->text, hint);
}

/* The first row that matches reads the value. The last matches anything. */
static const struct value_reader {
    enum value_kind kind;
    bool (*matches)(struct written in);
    bool (*read)(struct written in, struct value *value); /* NULL when the kind says it all */
} value_readers[] = {
    {.kind = VALUE_LIST, .matches = is_list, .read = read_list},
    {.kind = VALUE_NULL, .matches = is_null},
    {.kind = VALUE_BUFFER, .matches = is_pointer, .read = read_pointer},
    {.kind = VALUE_NUMBER, .read = read_number},
};

static bool read_value(struct scope *scope, const struct trial *trial, const struct node *node,
                       struct value *value) {
    value->place = node->place;
    if (node->kind == NODE_MAP) {
        if (node->entries.count == 1)
            value->stated = scalar_named(node->entries.items[0].key->text);
        if (!value->stated)
            return error_at(scope->err, &node->place,
                            "a mapping here states one type, as in {i32: n}; the types are i8 to "
                            "i64, u8 to u64, f16, bf16, f32 and f64. A struct is a list of its "
                            "fields, in order");
        node = node->entries.items[0].value;
    }
    struct written in = {.scope = scope, .trial = trial, .node = node};
    const struct value_reader *reader = value_readers;
    while (reader->matches && !reader->matches(in))
        reader++;
    value->kind = reader->kind;
    return !reader->read || reader->read(in, value);
}

bool values_read_args(struct scope *scope, const struct trial *trial, struct step_spec *step) {
    struct arena *arena = scope->arena;
    const struct node *args = layers_value(scope->layers, SETTING_ARGS);
    step->args_in_order = args && args->kind == NODE_LIST;
    if (step->args_in_order) {
        step->place = args->place;
        FOR_EACH (item, args->items)
            if (!read_value(scope, trial, *item, LIST_PUSH(arena, step->args)))
                return false;
        return true;
    }
    struct entries entries = layers_entries(scope->scratch, scope->layers, SETTING_ARGS);
    FOR_EACH (entry, entries) {
        struct value *value = LIST_PUSH(arena, step->args);
        value->name = entry->key->text;
        value->shared =
            entry->value == node_get(scope->layers.items[0]->values[SETTING_ARGS], value->name);
        if (!read_value(scope, trial, entry->value, value))
            return false;
    }
    return true;
}
