#include "plan/steps.h"

#include <inttypes.h>

#include "plan/buffers.h"

static bool is_buffer(const struct trial *trial, const char *name) {
    FOR_EACH (spec, trial->buffers)
        if (text_equal(spec->name, name))
            return true;
    return false;
}

/* `x`, or `x + offset`. Leaves `value` alone when the text is neither. */
static bool read_pointer(struct scope *scope, const struct trial *trial, const struct node *node,
                         struct value *value) {
    const char *plus = strchrnul(node->text, '+');
    const char *name = text_trim(
        scope->scratch, arena_copy(scope->scratch, node->text, (size_t)(plus - node->text)));
    if (!is_buffer(trial, name))
        return true;
    int64_t offset = 0;
    value->kind = VALUE_BUFFER;
    bool ok = buffers_find(scope, trial, node_scalar(scope->scratch, name, node->place),
                           &value->buffer) &&
              (!*plus || scope_integer(scope, node_scalar(scope->scratch, plus + 1, node->place),
                                       "an offset", 0, INT64_C(1) << 48, &offset));
    value->number = number_whole(offset);
    return ok;
}

static bool read_scalar_value(struct scope *scope, const struct trial *trial,
                              const struct node *node, struct value *value) {
    if (!node_present(node) || text_equal(node->text, "nullptr")) {
        value->kind = VALUE_NULL;
        return true;
    }
    if (!read_pointer(scope, trial, node, value))
        return false;
    if (value->kind == VALUE_BUFFER || scope_number(scope, node, &value->number))
        return true;
    struct strings buffers = {0};
    FOR_EACH (spec, trial->buffers)
        LIST_ADD(scope->scratch, buffers, spec->name);
    const char *hint = text_suggest(scope->scratch, node->text, buffers);
    if (*hint)
        error_at(scope->planning->err, &node->place, "unknown name \"%s\"%s", node->text, hint);
    return false;
}

static bool read_value(struct scope *scope, const struct trial *trial, const struct node *node,
                       struct value *value) {
    value->place = node->place;
    if (node->kind == NODE_LIST) {
        value->kind = VALUE_LIST;
        FOR_EACH (item, node->items)
            if (!read_value(scope, trial, *item, LIST_PUSH(scope->planning->arena, value->items)))
                return false;
        return true;
    }
    if (node->kind == NODE_MAP) {
        if (node->entries.count == 1)
            value->stated = scalar_named(node->entries.items[0].key->text);
        if (!value->stated)
            return error_at(scope->planning->err, &node->place,
                            "a mapping here states one type, as in {i32: n}; the types are i8 to "
                            "i64, u8 to u64, f16, bf16, f32 and f64. A struct is a list of its "
                            "fields, in order");
        node = node->entries.items[0].value;
    }
    return read_scalar_value(scope, trial, node, value);
}

static bool read_args(struct scope *scope, const struct trial *trial, struct step_spec *step) {
    struct arena *arena = scope->planning->arena;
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

static bool check_block(struct scope *scope, const int64_t block[3]) {
    double threads = (double)block[0] * (double)block[1] * (double)block[2];
    if (threads <= 1024 && block[2] <= 64)
        return true;
    return error_at(scope->planning->err, &layers_value(scope->layers, SETTING_BLOCK)->place,
                    "a block of %" PRId64 "x%" PRId64 "x%" PRId64 " is over CUDA's limit of 1024 "
                    "threads, 64 of them in z; %s",
                    block[0], block[1], block[2],
                    block[2] > 1 ? "a list here is x, y and z, and sizes to try go under \"sweep\""
                                 : "in a sweep, leave it out with \"where\"");
}

/* Leaves the grid all 0 when neither `threads` nor `grid` is set. */
static bool read_shape(struct scope *scope, struct shape *shape) {
    const struct node *threads = layers_value(scope->layers, SETTING_THREADS);
    const struct node *size = threads ? threads : layers_value(scope->layers, SETTING_GRID);
    const struct node *shared = layers_value(scope->layers, SETTING_SHARED);
    shape->cooperative = node_is_true(layers_value(scope->layers, SETTING_COOPERATIVE));
    if (!scope_block(scope, shape->block) || !check_block(scope, shape->block) ||
        (shared && !scope_integer(scope, shared, "\"shared\"", 0, INT32_MAX, &shape->shared)) ||
        (size && !scope_sizes(scope, size, threads ? "\"threads\"" : "\"grid\"", shape->grid)))
        return false;
    for (int axis = 0; size && axis < 3; axis++) {
        int64_t most = axis ? 65535 : INT32_MAX;
        if (threads)
            shape->grid[axis] = (shape->grid[axis] + shape->block[axis] - 1) / shape->block[axis];
        if (shape->grid[axis] > most)
            return error_at(scope->planning->err, &size->place,
                            "%" PRId64 " blocks in %c are over CUDA's limit of %" PRId64,
                            shape->grid[axis], "xyz"[axis], most);
    }
    return true;
}

static bool read_kernel(struct scope *scope, struct trial *trial, struct step_spec *step) {
    struct strings *kernels = &trial->request.kernels;
    const struct node *kernel = layers_value(scope->layers, SETTING_KERNEL);
    if (kernel) {
        step->place = kernel->place;
        step->name = scope_substitute(scope, kernel);
        if (!step->name)
            return false;
        while (step->kernel < kernels->count &&
               !text_equal(kernels->items[step->kernel], step->name))
            step->kernel++;
        if (step->kernel == kernels->count)
            LIST_ADD(scope->planning->arena, *kernels, step->name);
    }
    return read_shape(scope, &step->shape) && read_args(scope, trial, step);
}

static bool read_transfer(struct scope *scope, const struct trial *trial, const struct layer *layer,
                          struct step_spec *step) {
    static const enum setting keys[] = {
        [STEP_COPY] = SETTING_COPY, SETTING_UPLOAD, SETTING_DOWNLOAD};
    const struct node *buffer = layer->values[keys[step->kind]],
                      *target = layer->values[SETTING_TO];
    step->pageable = node_choice(layer->values[SETTING_HOST], host_names) == 1;
    step->name =
        arena_printf(scope->planning->arena, "%s %s", step_kind_names[step->kind], buffer->text);
    if (!buffers_find(scope, trial, buffer, &step->buffer))
        return false;
    if (step->kind != STEP_COPY)
        return true;
    if (!node_present(target))
        return error_at(scope->planning->err, &step->place, "a copy needs \"to\"");
    step->name = arena_printf(scope->planning->arena, "%s to %s", step->name, target->text);
    return buffers_find(scope, trial, target, &step->target);
}

#define BIT(setting) (UINT64_C(1) << SETTING_##setting)
#define SHAPE_KEYS                                                                                 \
    (BIT(BLOCK) | BIT(THREADS) | BIT(GRID) | BIT(SHARED) | BIT(COOPERATIVE) | BIT(ARGS))

/* What a step may do, in the order of enum step_kind, and the other keys that go with each. */
static const struct action {
    enum setting key;
    uint64_t others;
} actions[] = {
    {SETTING_KERNEL, SHAPE_KEYS},
    {SETTING_COPY, BIT(TO)},
    {SETTING_UPLOAD, BIT(HOST)},
    {SETTING_DOWNLOAD, BIT(HOST)},
    {SETTING_REPEAT, SHAPE_KEYS | BIT(STEPS)},
};

static const struct action *find_action(struct scope *scope, const struct node *node,
                                        const struct layer *layer) {
    const struct action *action = NULL;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        action = node_present(layer->values[actions[i].key]) ? &actions[i] : action;
    if (!action) {
        error_at(scope->planning->err, &node->place,
                 "a step needs \"kernel\", \"copy\", \"upload\", \"download\" or \"repeat\"");
        return NULL;
    }
    for (enum setting other = 0; other < SETTING_COUNT; other++)
        if (layer->values[other] && other != action->key && !(action->others >> other & 1)) {
            error_at(scope->planning->err, &layer->values[other]->place,
                     "\"%s\" does not go with \"%s\" in one step%s", setting_keys[other].name,
                     setting_keys[action->key].name,
                     other == SETTING_KERNEL ? "; write {repeat: N, steps: [{kernel: ...}]}" : "");
            return NULL;
        }
    return action;
}

static bool read_list(struct scope *scope, struct trial *trial, const struct node *list,
                      int64_t *count);

static bool read_repeat(struct scope *scope, struct trial *trial, const struct layer *layer,
                        int64_t *count) {
    const struct node *repeat = layer->values[SETTING_REPEAT];
    size_t at = trial->order.count;
    int64_t times;
    if (!node_present(layer->values[SETTING_STEPS]))
        return error_at(scope->planning->err, &repeat->place, "\"repeat\" needs \"steps\"");
    LIST_ADD(scope->planning->arena, trial->order, {0});
    if (!scope_integer(scope, repeat, "\"repeat\"", 1, INT64_MAX, &times) ||
        !read_list(scope, trial, layer->values[SETTING_STEPS], count))
        return false;
    trial->order.items[at] = (struct order_entry){0, (int64_t)(trial->order.count - at - 1), times};
    *count *= times > LIMIT_STEPS ? LIMIT_STEPS + 1 : times;
    return true;
}

static void add_step(struct arena *arena, struct trial *trial, const struct step_spec *step) {
    LIST_ADD(arena, trial->order, {(int64_t)trial->steps.count});
    LIST_ADD(arena, trial->steps, *step);
}

/* Sets `*count` to the steps that it expands to. */
static bool read_step(struct scope *outer, struct trial *trial, const struct node *node,
                      int64_t *count) {
    const struct layer *layer = layer_from(outer->scratch, node, SETTING_KERNEL);
    struct scope scope = scope_open(outer->planning, outer->scratch,
                                    layers_with(outer->scratch, outer->layers, layer));
    const struct action *action = find_action(&scope, node, layer);
    if (!action)
        return false;
    if (action->key == SETTING_REPEAT)
        return read_repeat(&scope, trial, layer, count);
    struct step_spec step = {(enum step_kind)(action - actions), .place = node->place};
    if (step.kind == STEP_KERNEL ? !read_kernel(&scope, trial, &step)
                                 : !read_transfer(&scope, trial, layer, &step))
        return false;
    if (step.kind == STEP_KERNEL && !step.shape.grid[0])
        return error_at(scope.planning->err, &node->place,
                        "this step needs \"threads\" or \"grid\", here or in its variant");
    add_step(scope.planning->arena, trial, &step);
    *count = 1;
    return true;
}

static bool read_list(struct scope *scope, struct trial *trial, const struct node *list,
                      int64_t *count) {
    *count = 0;
    FOR_EACH (item, list->items) {
        int64_t more = 0;
        if (!read_step(scope, trial, *item, &more))
            return false;
        *count += more;
        if (*count > LIMIT_STEPS)
            return error_at(scope->planning->err, &(*item)->place,
                            "over the limit of 100,000 steps, counted with repeats expanded");
    }
    return *count || error_at(scope->planning->err, &list->place, "\"steps\" is empty");
}

bool steps_read(struct scope *scope, struct trial *trial) {
    const struct node *steps = layers_value(scope->layers, SETTING_STEPS);
    trial->host_timed = steps || layers_value(scope->layers, SETTING_LAUNCH);
    trial->launches = true;
    if (steps)
        return read_list(scope, trial, steps, &trial->settings.steps);
    struct step_spec step = {STEP_KERNEL, .place = trial->input_place};
    if (!read_kernel(scope, trial, &step))
        return false;
    add_step(scope->planning->arena, trial, &step);
    trial->launches = step.shape.grid[0] != 0;
    return true;
}
