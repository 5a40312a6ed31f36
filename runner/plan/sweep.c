#include "plan/sweep.h"

struct choice {
    const struct layer *layer;
    const char *label;
};

struct axis {
    enum setting setting;
    const struct node *key;
    const char *entry; /* the define's or param's name, or NULL */
    LIST(struct choice) choices;
    size_t stride; /* points from one choice to the next */
};

struct axes {
    LIST_FIELDS(struct axis);
};

/* A variant's layer lies above the first `below` axes, which are the top level's. */
struct variant {
    const char *name;
    const struct layer *layer;
    struct axes axes;
    size_t below;
};

struct expansion {
    struct planning *planning;
    const struct layer *top;
    struct axes cases;
    LIST(struct variant) variants;
    struct combinations *out;
};

const char *sweep_label(struct arena *arena, enum setting setting, const struct node *value) {
    bool sizes = setting == SETTING_BLOCK || setting == SETTING_THREADS || setting == SETTING_GRID;
    struct nodes items = node_items(arena, value);
    struct strings texts = {0};
    FOR_EACH (item, items)
        LIST_ADD(arena, texts, node_text(arena, *item));
    const char *label = text_join(arena, texts, sizes ? "x" : " ");
    if (setting == SETTING_DEFINES && value->kind == NODE_NULL && !*value->text)
        return "1";
    return *label ? label : "none";
}

/* Values that are written alike would make trials of one name, so only the first is kept. */
static struct axis make_axis(struct arena *arena, enum setting setting, const struct entry *entry,
                             bool named) {
    struct axis axis = {setting, entry->key, named ? entry->key->text : NULL};
    struct map seen = {.arena = arena};
    struct nodes values = node_items(arena, entry->value);
    FOR_EACH (value, values) {
        const char *label = sweep_label(arena, setting, *value);
        if (map_get(&seen, label))
            continue;
        map_put(&seen, label, label);
        if (setting == SETTING_CODE || setting == SETTING_STEPS || setting == SETTING_SYMBOLS)
            label = arena_printf(arena, "%zu", axis.choices.count + 1);
        LIST_ADD(arena, axis.choices,
                 {layer_of(arena, setting, named ? entry->key : NULL, *value), label});
    }
    return axis;
}

static struct axes read_axes(struct arena *arena, const struct node *sweep) {
    struct axes axes = {0};
    if (sweep)
        FOR_EACH (entry, sweep->entries) {
            const struct key *key = key_named(setting_keys, entry->key->text);
            enum setting setting = (enum setting)(key - setting_keys);
            if (!key_sweeps_by_name(key))
                LIST_ADD(arena, axes, make_axis(arena, setting, entry, false));
            else
                FOR_EACH (named, entry->value->entries)
                    LIST_ADD(arena, axes, make_axis(arena, setting, named, true));
        }
    return axes;
}

static bool read_cases(struct expansion *expansion) {
    struct arena *arena = expansion->planning->arena;
    const struct node *params = expansion->top->values[SETTING_PARAMS];
    if (params)
        FOR_EACH (entry, params->entries) {
            if (entry->value->kind != NODE_LIST)
                continue;
            if (!entry->value->items.count)
                return error_at(expansion->planning->err, &entry->value->place,
                                "the param \"%s\" needs at least one value", entry->key->text);
            LIST_ADD(arena, expansion->cases, make_axis(arena, SETTING_PARAMS, entry, true));
        }
    return true;
}

static bool overrides(const struct variant *variant, const struct axis *axis) {
    FOR_EACH (own, variant->axes)
        if (own->setting == axis->setting
                ? text_equal(own->entry, axis->entry)
                : layer_hides(own->choices.items[0].layer, axis->setting, axis->entry))
            return true;
    return layer_hides(variant->layer, axis->setting, axis->entry);
}

/* An axis that the variant overrides is left out: it would only repeat one trial under names that
 * are not true of it. */
static bool add_variant(struct expansion *expansion, const char *name, const struct layer *layer,
                        struct axes shared) {
    struct arena *arena = expansion->planning->arena;
    struct variant own = {name, layer, read_axes(arena, layer->values[SETTING_SWEEP])};
    struct variant variant = {name, layer};
    bool unswept = layer->values[SETTING_SWEEP] && !node_present(layer->values[SETTING_SWEEP]);
    FOR_EACH (axis, shared)
        if (!unswept && !overrides(&own, axis))
            LIST_ADD(arena, variant.axes, *axis);
    variant.below = variant.axes.count;
    FOR_EACH (axis, own.axes)
        LIST_ADD(arena, variant.axes, *axis);
    FOR_EACH (axis, expansion->cases)
        if (overrides(&variant, axis))
            return error_at(expansion->planning->err, &axis->key->place,
                            "\"%s\" makes cases, so %s cannot set it: nothing is compared across "
                            "cases",
                            axis->entry,
                            layer_hides(layer, SETTING_PARAMS, axis->entry)
                                ? arena_printf(arena, "variant \"%s\"", name)
                                : "a sweep");
    LIST_ADD(arena, expansion->variants, variant);
    return true;
}

static bool read_variants(struct expansion *expansion) {
    struct arena *arena = expansion->planning->arena;
    const struct node *variants = expansion->top->values[SETTING_VARIANTS];
    struct axes shared = read_axes(arena, expansion->top->values[SETTING_SWEEP]);
    if (!variants || !variants->entries.count)
        return add_variant(expansion, NULL, NEW(arena, struct layer), shared);
    FOR_EACH (entry, variants->entries)
        if (!add_variant(expansion, entry->key->text,
                         layer_from(arena, entry->value, SETTING_FLAGS), shared))
            return false;
    return true;
}

static double count_points(struct axes axes) {
    double points = 1;
    FOR_EACH (axis, axes)
        points *= (double)axis->choices.count;
    return points;
}

/* The last axis turns fastest. */
static void set_strides(struct axes axes) {
    size_t stride = 1;
    for (size_t at = axes.count; at-- > 0; stride *= axes.items[at].choices.count)
        axes.items[at].stride = stride;
}

static const struct choice *choice_at(struct axes axes, size_t at, size_t point) {
    const struct axis *axis = &axes.items[at];
    return &axis->choices.items[point / axis->stride % axis->choices.count];
}

static struct layers stack(struct arena *arena, const struct expansion *expansion,
                           size_t case_point, const struct variant *variant, size_t point) {
    size_t most = expansion->cases.count + variant->axes.count + 2;
    struct layers layers = {NEW_ARRAY(arena, const struct layer *, most), 0, most};
    LIST_ADD(arena, layers, expansion->top);
    for (size_t i = 0; i < expansion->cases.count; i++)
        LIST_ADD(arena, layers, choice_at(expansion->cases, i, case_point)->layer);
    for (size_t i = 0; i <= variant->axes.count; i++) {
        if (i == variant->below)
            LIST_ADD(arena, layers, variant->layer);
        if (i < variant->axes.count)
            LIST_ADD(arena, layers, choice_at(variant->axes, i, point)->layer);
    }
    return layers;
}

static bool satisfies_where(struct scope *scope, bool *kept) {
    struct nodes conditions = layers_items(scope->scratch, scope->layers, SETTING_WHERE);
    *kept = true;
    for (size_t i = 0; *kept && i < conditions.count; i++) {
        struct number truth;
        if (!scope_number(scope, conditions.items[i], &truth))
            return false;
        *kept = number_to_double(truth) != 0;
    }
    return true;
}

static bool name_case(struct expansion *expansion, struct scope *scope, size_t case_point,
                      struct combination *combination) {
    struct arena *arena = expansion->planning->arena;
    for (size_t i = 0; i < expansion->cases.count; i++) {
        const struct choice *choice = choice_at(expansion->cases, i, case_point);
        const char *name = expansion->cases.items[i].entry, *text = choice->label;
        struct number value;
        if (!scope_is_word(scope, name)) {
            if (!scope_number(scope, node_get(choice->layer->values[SETTING_PARAMS], name), &value))
                return false;
            __int128 whole; /* so that 1.5e6 names the same case as 1500000 */
            text = number_text(arena, number_to_whole(value, &whole) ? number_whole(whole) : value);
        }
        LIST_ADD(arena, combination->case_params, {name, text});
    }
    return true;
}

static void name_trial(struct arena *arena, const struct variant *variant, size_t point,
                       struct combination *combination) {
    struct strings parts = {0};
    if (variant->name) {
        LIST_ADD(arena, parts, variant->name);
        LIST_ADD(arena, combination->axes, {"variant", variant->name});
    }
    for (size_t i = 0; i < variant->axes.count; i++) {
        struct pair pair = {variant->axes.items[i].key->text,
                            choice_at(variant->axes, i, point)->label};
        LIST_ADD(arena, parts, arena_printf(arena, "%s=%s", pair.name, pair.value));
        LIST_ADD(arena, combination->axes, pair);
    }
    combination->name = parts.count ? text_join(arena, parts, "/") : "default";
}

static bool consider(struct expansion *expansion, struct arena *scratch, size_t case_point,
                     const struct variant *variant, size_t point) {
    struct planning *planning = expansion->planning;
    struct scope scope =
        scope_open(planning, scratch, stack(scratch, expansion, case_point, variant, point));
    bool kept;
    if (!satisfies_where(&scope, &kept))
        return false;
    if (!kept)
        return true;
    if (expansion->out->count == LIMIT_TRIALS)
        return error_input(planning->err,
                           "%s: over the limit of 10,000 trials; shorten the lists, or narrow them "
                           "with \"where\"",
                           planning->experiment->path);
    struct combination *combination = LIST_PUSH(planning->arena, *expansion->out);
    combination->case_index = case_point;
    combination->layers = stack(planning->arena, expansion, case_point, variant, point);
    name_trial(planning->arena, variant, point, combination);
    return name_case(expansion, &scope, case_point, combination);
}

static bool expand_case(struct expansion *expansion, size_t case_point) {
    bool ok = true;
    struct arena *scratch = arena_create();
    FOR_EACH (variant, expansion->variants)
        for (size_t point = 0, points = (size_t)count_points(variant->axes); ok && point < points;
             point++) {
            ok = consider(expansion, scratch, case_point, variant, point);
            if (point % 16 == 15) {
                arena_destroy(scratch);
                scratch = arena_create();
            }
        }
    arena_destroy(scratch);
    return ok;
}

/* Numbers the cases that are left from 0, and refuses what would make two rows look alike. */
static bool number_cases(struct planning *planning, struct combinations *combinations) {
    struct arena *arena = planning->arena;
    struct map seen = {.arena = arena};
    size_t cases = 0, point = combinations->items[0].case_index;
    struct pairs params = combinations->items[0].case_params;
    FOR_EACH (combination, *combinations) {
        if (combination->case_index != point) {
            cases++;
            point = combination->case_index;
            params = combination->case_params;
        }
        const char *label = pairs_join(arena, params, " ");
        const char *key = arena_printf(arena, "%s\n%s", label, combination->name);
        if (!text_equal(label, pairs_join(arena, combination->case_params, " ")))
            return error_input(planning->err,
                               "%s: the case %s has other values in \"%s\"; a param that makes "
                               "cases cannot depend on what a variant sets",
                               planning->experiment->path, label, combination->name);
        if (map_get(&seen, key))
            return error_input(planning->err, "%s: the trial \"%s\"%s%s comes twice",
                               planning->experiment->path, combination->name, *label ? " at " : "",
                               label);
        map_put(&seen, key, key);
        combination->case_index = cases;
    }
    return true;
}

bool sweep_expand(struct planning *planning, struct combinations *out) {
    const struct experiment *experiment = planning->experiment;
    struct expansion expansion = {planning, layer_from(planning->arena, experiment->root, 0),
                                  .out = out};
    if (!read_cases(&expansion) || !read_variants(&expansion))
        return false;
    double cases = count_points(expansion.cases), each = 0;
    FOR_EACH (variant, expansion.variants)
        each += count_points(variant->axes);
    if (cases * each > LIMIT_COMBINATIONS)
        return error_input(planning->err,
                           "%s: the lists make %.6g combinations, over the limit of 1,000,000 "
                           "before \"where\"",
                           experiment->path, cases * each);
    set_strides(expansion.cases);
    FOR_EACH (variant, expansion.variants)
        set_strides(variant->axes);
    for (size_t point = 0; point < (size_t)cases; point++)
        if (!expand_case(&expansion, point))
            return false;
    if (!out->count)
        return error_input(planning->err, "%s: no trial satisfies \"where\"", experiment->path);
    return number_cases(planning, out);
}
