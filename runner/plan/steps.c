#include "plan/steps.h"

#include <inttypes.h>

#include "plan/buffers.h"
#include "plan/values.h"

static bool check_block(struct scope *scope, const int64_t block[3]) {
    double threads = (double)block[0] * (double)block[1] * (double)block[2];
    if (threads <= 1024 && block[2] <= 64)
        return true;
    return error_at(scope->err, &layers_value(scope->layers, SETTING_BLOCK)->place,
                    "a block of %" PRId64 "x%" PRId64 "x%" PRId64 " is over CUDA's limit of 1024 "
                    "threads, 64 of them in z; %s",
                    block[0], block[1], block[2],
                    block[2] > 1 ? "a list here is x, y and z, and sizes to try go under \"sweep\""
                                 : "in a sweep, leave it out with \"where\"");
}

static bool read_cluster(struct scope *scope, struct shape *shape) {
    const struct node *node = layers_value(scope->layers, SETTING_CLUSTER);
    const int64_t *cluster = shape->cluster;
    if (!node)
        return true;
    if (!scope_sizes(scope, node, "\"cluster\"", shape->cluster))
        return false;
    double blocks = (double)cluster[0] * (double)cluster[1] * (double)cluster[2];
    if (blocks > 16)
        return error_at(scope->err, &node->place,
                        "a cluster of %.0f blocks is over CUDA's limit of 16", blocks);
    for (int axis = 0; axis < 3; axis++)
        if (shape->grid[axis] % cluster[axis])
            return error_at(scope->err, &node->place,
                            "a cluster of %" PRId64
                            " blocks in %c does not divide the grid's %" PRId64,
                            cluster[axis], "xyz"[axis], shape -> grid[axis]);
    return true;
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
            return error_at(scope->err, &size->place,
                            "%" PRId64 " blocks in %c are over CUDA's limit of %" PRId64,
                            shape->grid[axis], "xyz"[axis], most);
    }
    return read_cluster(scope, shape);
}

/* Names the step, and finds or adds that name among `names`. */
static bool read_name(struct scope *scope, const struct node *node, struct strings *names,
                      struct step_spec *step) {
    step->place = node->place;
    step->name = scope_substitute(scope, node);
    if (!step->name)
        return false;
    while (step->kernel < names->count && !text_equal(names->items[step->kernel], step->name))
        step->kernel++;
    if (step->kernel == names->count)
        LIST_ADD(scope->arena, *names, step->name);
    return true;
}

static bool read_kernel(struct scope *scope, struct trial *trial, struct step_spec *step) {
    const struct node *kernel = layers_value(scope->layers, SETTING_KERNEL);
    return (!kernel || read_name(scope, kernel, &trial->request.kernels, step)) &&
           read_shape(scope, &step->shape) && values_read_args(scope, trial, step);
}

static bool read_call(struct scope *scope, struct trial *trial, const struct node *call,
                      struct step_spec *step) {
    if (trial->is_module)
        return error_at(scope->err, &call->place,
                        "\"call\" needs \"source\" or \"code\": a module has no host functions");
    if (trial->symbols.count)
        return error_at(scope->err, &trial->symbols.items[0].place,
                        "\"symbols\" cannot reach the variables of a trial with \"call\"; set them "
                        "in the function, and give that variant \"symbols: null\"");
    return read_name(scope, call, &trial->request.calls, step) &&
           values_read_args(scope, trial, step);
}

/* A step's own settings are the top layer of its scope. */
static const struct node *own(const struct scope *scope, enum setting setting) {
    return scope->layers.items[scope->layers.count - 1]->values[setting];
}

static bool read_launch(struct scope *scope, struct trial *trial, const struct node *kernel,
                        struct step_spec *step) {
    (void)kernel;
    struct place place = step->place;
    return read_kernel(scope, trial, step) &&
           (step->shape.grid[0] ||
            error_at(scope->err, &place,
                     "this step needs \"threads\" or \"grid\", here or in its variant"));
}

static bool read_transfer(struct scope *scope, struct trial *trial, const struct node *buffer,
                          struct step_spec *step) {
    step->pageable = node_choice(own(scope, SETTING_HOST), host_names) == 1;
    step->name = arena_printf(scope->arena, "%s %s", step_kind_names[step->kind], buffer->text);
    bool found = buffers_find(scope, trial, buffer, &step->buffer);
    step->target = step->buffer;
    return found;
}

static bool read_copy(struct scope *scope, struct trial *trial, const struct node *buffer,
                      struct step_spec *step) {
    const struct node *target = own(scope, SETTING_TO);
    if (!read_transfer(scope, trial, buffer, step))
        return false;
    if (!node_present(target))
        return error_at(scope->err, &step->place, "a copy needs \"to\"");
    step->name = arena_printf(scope->arena, "%s to %s", step->name, target->text);
    return buffers_find(scope, trial, target, &step->target);
}

#define BIT(setting) (UINT64_C(1) << SETTING_##setting)
#define SHAPE_KEYS                                                                                 \
    (BIT(BLOCK) | BIT(THREADS) | BIT(GRID) | BIT(SHARED) | BIT(COOPERATIVE) | BIT(CLUSTER) |       \
     BIT(ARGS))

/* Where a step is being read, and what it comes to. */
struct cursor {
    int64_t stream;      /* that it runs on */
    int64_t free_stream; /* the first that nothing beside it uses */
    int64_t streams_end; /* set to the first that it leaves unused too */
    int64_t steps;       /* set to how many it expands to */
};

typedef bool group_reader(struct scope *scope, struct trial *trial, const struct node *value,
                          struct cursor *cursor);
static group_reader read_list, read_repeat, read_parallel;

/* A row for each enum step_kind, and then for what holds steps and is none itself. */
static const struct step_reader {
    enum setting key; /* whose value `read` gets */
    uint64_t others;  /* the keys that go with it */
    bool (*read)(struct scope *scope, struct trial *trial, const struct node *value,
                 struct step_spec *step);
    group_reader *read_group;
} step_readers[] = {
    [STEP_KERNEL] = {.key = SETTING_KERNEL, .others = SHAPE_KEYS, .read = read_launch},
    [STEP_COPY] = {.key = SETTING_COPY, .others = BIT(TO), .read = read_copy},
    [STEP_UPLOAD] = {.key = SETTING_UPLOAD, .others = BIT(HOST), .read = read_transfer},
    [STEP_DOWNLOAD] = {.key = SETTING_DOWNLOAD, .others = BIT(HOST), .read = read_transfer},
    [STEP_CALL] = {.key = SETTING_CALL, .others = BIT(ARGS), .read = read_call},
    {.key = SETTING_STEPS, .others = SHAPE_KEYS, .read_group = read_list},
    {.key = SETTING_PARALLEL, .others = SHAPE_KEYS, .read_group = read_parallel},
    {.key = SETTING_REPEAT, .others = SHAPE_KEYS | BIT(STEPS), .read_group = read_repeat},
};

static const struct step_reader *find_reader(struct scope *scope, const struct node *node) {
    const struct step_reader *reader = NULL;
    struct strings keys = {0};
    for (size_t i = 0; i < COUNT_OF(step_readers); i++) {
        reader = node_present(own(scope, step_readers[i].key)) ? &step_readers[i] : reader;
        LIST_ADD(scope->scratch, keys, setting_keys[step_readers[i].key].name);
    }
    if (!reader) {
        const char *last = keys.items[--keys.count];
        error_at(scope->err, &node->place, "a step needs \"%s\" or \"%s\"",
                 text_join(scope->scratch, keys, "\", \""), last);
        return NULL;
    }
    for (enum setting other = 0; other < SETTING_COUNT; other++)
        if (own(scope, other) && other != reader->key && !(reader->others >> other & 1)) {
            error_at(scope->err, &own(scope, other)->place,
                     "\"%s\" does not go with \"%s\" in one step%s", setting_keys[other].name,
                     setting_keys[reader->key].name,
                     reader->key == SETTING_REPEAT &&
                             (other == SETTING_KERNEL || other == SETTING_CALL ||
                              other == SETTING_PARALLEL)
                         ? arena_printf(scope->scratch, "; write {repeat: N, steps: [{%s: ...}]}",
                                        setting_keys[other].name)
                         : "");
            return NULL;
        }
    return reader;
}

static bool read_repeat(struct scope *scope, struct trial *trial, const struct node *repeat,
                        struct cursor *cursor) {
    size_t at = trial->order.count;
    int64_t times;
    if (!node_present(own(scope, SETTING_STEPS)))
        return error_at(scope->err, &repeat->place, "\"repeat\" needs \"steps\"");
    LIST_ADD(scope->arena, trial->order, {0});
    if (!scope_integer(scope, repeat, "\"repeat\"", 1, INT64_MAX, &times) ||
        !read_list(scope, trial, own(scope, SETTING_STEPS), cursor))
        return false;
    trial->order.items[at] =
        (struct order_entry){.span = (int64_t)(trial->order.count - at - 1), .times = times};
    cursor->steps *= times > LIMIT_STEPS ? LIMIT_STEPS + 1 : times;
    return true;
}

static void add_step(struct arena *arena, struct trial *trial, const struct step_spec *step) {
    LIST_ADD(arena, trial->order, {.step = (int64_t)trial->steps.count});
    LIST_ADD(arena, trial->steps, *step);
}

static bool read_step_in(struct scope *outer, struct trial *trial, const struct node *node,
                         struct cursor *cursor) {
    const struct layer *layer = layer_from(outer->scratch, node, SETTING_KERNEL);
    struct scope scope = scope_over(outer, layers_with(outer->scratch, outer->layers, layer));
    const struct step_reader *reader = find_reader(&scope, node);
    if (!reader)
        return false;
    if (reader->read_group)
        return reader->read_group(&scope, trial, layer->values[reader->key], cursor);
    struct step_spec step = {.kind = (enum step_kind)(reader - step_readers),
                             .place = node->place,
                             .stream = cursor->stream};
    if (!reader->read(&scope, trial, layer->values[reader->key], &step))
        return false;
    add_step(scope.arena, trial, &step);
    cursor->steps = 1;
    return true;
}

/* Reads one item of a group, and adds what it comes to to the group's. There may be 100,000, so
 * each frees its scratch. */
static bool read_item(const struct scope *outer, struct trial *trial, const struct node *node,
                      struct cursor item, struct cursor *group) {
    struct scope scope = *outer;
    scope.scratch = arena_create();
    item.streams_end = item.free_stream;
    bool ok = read_step_in(&scope, trial, node, &item);
    arena_destroy(scope.scratch);
    group->steps += item.steps;
    if (item.streams_end > group->streams_end)
        group->streams_end = item.streams_end;
    return ok && (group->steps <= LIMIT_STEPS ||
                  error_at(scope.err, &node->place,
                           "over the limit of 100,000 steps, counted with repeats expanded"));
}

static bool read_list(struct scope *scope, struct trial *trial, const struct node *list,
                      struct cursor *cursor) {
    struct cursor each = {.stream = cursor->stream, .free_stream = cursor->free_stream};
    FOR_EACH (item, list->items)
        if (!read_item(scope, trial, *item, each, cursor))
            return false;
    return cursor->steps || error_at(scope->err, &list->place, "\"steps\" is empty");
}

/* The first item stays on the stream that it is written in. */
static bool read_parallel(struct scope *scope, struct trial *trial, const struct node *list,
                          struct cursor *cursor) {
    int64_t first = cursor->free_stream, end = first + (int64_t)list->items.count - 1;
    if (!list->items.count)
        return error_at(scope->err, &list->place, "\"parallel\" is empty");
    if (end > MOST_STREAMS)
        return error_at(scope->err, &list->place, "over the limit of %d streams at once",
                        MOST_STREAMS);
    for (int64_t stream = first; stream < end; stream++)
        LIST_ADD(scope->arena, trial->order,
                 order_join((struct join){.waiting = stream, .awaited = cursor->stream}));
    cursor->streams_end = end;
    for (size_t i = 0; i < list->items.count; i++) {
        struct cursor each = {.stream = i ? first + (int64_t)i - 1 : cursor->stream,
                              .free_stream = cursor->streams_end};
        if (!read_item(scope, trial, list->items.items[i], each, cursor))
            return false;
    }
    for (int64_t stream = first; stream < end; stream++)
        LIST_ADD(scope->arena, trial->order,
                 order_join((struct join){.waiting = cursor->stream, .awaited = stream}));
    return true;
}

static bool read_pipeline(struct scope *scope, struct trial *trial, const struct node *steps) {
    struct cursor cursor = {.free_stream = 1, .streams_end = 1};
    trial->steps.capacity = steps->items.count;
    trial->steps.items = NEW_ARRAY(scope->arena, struct step_spec, steps->items.count);
    if (!read_list(scope, trial, steps, &cursor))
        return false;
    trial->settings.steps = cursor.steps;
    FOR_EACH (step, trial->steps)
        step->kernel += step->kind == STEP_CALL ? trial->request.kernels.count : 0;
    return true;
}

/* Shapes that a function cannot obey would give rows that differ only in name. The top level's may
 * be meant for other variants. */
static bool check_no_shape(struct scope *scope) {
    size_t first = layers_up_to(scope->layers, SETTING_CALL).count - 1;
    for (size_t at = first ? first : 1; at < scope->layers.count; at++)
        for (enum setting key = 0; key < SETTING_COUNT; key++) {
            const struct node *node = scope->layers.items[at]->values[key];
            if (key != SETTING_ARGS && (SHAPE_KEYS >> key & 1) && node_present(node))
                return error_at(
                    scope->err, &node->place,
                    "\"%s\" has no effect on a call, which makes its own launches; give "
                    "the function a param instead",
                    setting_keys[key].name);
        }
    return true;
}

bool steps_read(struct scope *scope, struct trial *trial) {
    const struct node *steps = layers_value(scope->layers, SETTING_STEPS);
    const struct node *call = layers_value(scope->layers, SETTING_CALL);
    trial->is_pipeline = steps || call || layers_value(scope->layers, SETTING_LAUNCH);
    trial->host_timed = trial->is_pipeline;
    trial->launches = true;
    if (steps)
        return read_pipeline(scope, trial, steps);
    struct step_spec step = {.kind = call ? STEP_CALL : STEP_KERNEL, .place = trial->input_place};
    if (!(call ? check_no_shape(scope) && read_call(scope, trial, call, &step)
               : read_kernel(scope, trial, &step)))
        return false;
    add_step(scope->arena, trial, &step);
    trial->launches = call || step.shape.grid[0] != 0;
    return true;
}
