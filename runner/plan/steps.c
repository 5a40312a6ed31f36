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
            LIST_ADD(scope->arena, *kernels, step->name);
    }
    return read_shape(scope, &step->shape) && values_read_args(scope, trial, step);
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

/* A row for each enum step_kind. The last is for `repeat`, which holds steps and is none itself. */
static const struct step_reader {
    enum setting key; /* whose value `read` gets */
    uint64_t others;  /* the keys that go with it */
    bool (*read)(struct scope *scope, struct trial *trial, const struct node *value,
                 struct step_spec *step);
} step_readers[] = {
    [STEP_KERNEL] = {.key = SETTING_KERNEL, .others = SHAPE_KEYS, .read = read_launch},
    [STEP_COPY] = {.key = SETTING_COPY, .others = BIT(TO), .read = read_copy},
    [STEP_UPLOAD] = {.key = SETTING_UPLOAD, .others = BIT(HOST), .read = read_transfer},
    [STEP_DOWNLOAD] = {.key = SETTING_DOWNLOAD, .others = BIT(HOST), .read = read_transfer},
    {.key = SETTING_REPEAT, .others = SHAPE_KEYS | BIT(STEPS)},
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
                     other == SETTING_KERNEL ? "; write {repeat: N, steps: [{kernel: ...}]}" : "");
            return NULL;
        }
    return reader;
}

static bool read_list(struct scope *scope, struct trial *trial, const struct node *list,
                      int64_t *count);

static bool read_repeat(struct scope *scope, struct trial *trial, const struct layer *layer,
                        int64_t *count) {
    const struct node *repeat = layer->values[SETTING_REPEAT];
    size_t at = trial->order.count;
    int64_t times;
    if (!node_present(layer->values[SETTING_STEPS]))
        return error_at(scope->err, &repeat->place, "\"repeat\" needs \"steps\"");
    LIST_ADD(scope->arena, trial->order, {0});
    if (!scope_integer(scope, repeat, "\"repeat\"", 1, INT64_MAX, &times) ||
        !read_list(scope, trial, layer->values[SETTING_STEPS], count))
        return false;
    trial->order.items[at] =
        (struct order_entry){.span = (int64_t)(trial->order.count - at - 1), .times = times};
    *count *= times > LIMIT_STEPS ? LIMIT_STEPS + 1 : times;
    return true;
}

static void add_step(struct arena *arena, struct trial *trial, const struct step_spec *step) {
    LIST_ADD(arena, trial->order, {.step = (int64_t)trial->steps.count});
    LIST_ADD(arena, trial->steps, *step);
}

static bool read_step_in(struct scope *outer, struct trial *trial, const struct node *node,
                         int64_t *count) {
    const struct layer *layer = layer_from(outer->scratch, node, SETTING_KERNEL);
    struct scope scope = scope_over(outer, layers_with(outer->scratch, outer->layers, layer));
    const struct step_reader *reader = find_reader(&scope, node);
    if (!reader)
        return false;
    if (!reader->read)
        return read_repeat(&scope, trial, layer, count);
    struct step_spec step = {.kind = (enum step_kind)(reader - step_readers), .place = node->place};
    if (!reader->read(&scope, trial, layer->values[reader->key], &step))
        return false;
    add_step(scope.arena, trial, &step);
    *count = 1;
    return true;
}

/* Sets `*count` to the steps that it expands to. There may be 100,000, so each frees its scratch.
 */
static bool read_step(const struct scope *outer, struct trial *trial, const struct node *node,
                      int64_t *count) {
    struct scope scope = *outer;
    scope.scratch = arena_create();
    bool ok = read_step_in(&scope, trial, node, count);
    arena_destroy(scope.scratch);
    return ok;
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
            return error_at(scope->err, &(*item)->place,
                            "over the limit of 100,000 steps, counted with repeats expanded");
    }
    return *count || error_at(scope->err, &list->place, "\"steps\" is empty");
}

bool steps_read(struct scope *scope, struct trial *trial) {
    const struct node *steps = layers_value(scope->layers, SETTING_STEPS);
    trial->host_timed = steps || layers_value(scope->layers, SETTING_LAUNCH);
    trial->launches = true;
    if (steps) {
        trial->steps.capacity = steps->items.count;
        trial->steps.items = NEW_ARRAY(scope->arena, struct step_spec, steps->items.count);
        return read_list(scope, trial, steps, &trial->settings.steps);
    }
    struct step_spec step = {.kind = STEP_KERNEL, .place = trial->input_place};
    if (!read_kernel(scope, trial, &step))
        return false;
    add_step(scope->arena, trial, &step);
    trial->launches = step.shape.grid[0] != 0;
    return true;
}
