#include "plan/sweep.h"

#include "base/text.h"

const char *sweep_label(struct arena *arena, enum setting setting, const struct node *value) {
    bool sizes = setting == SETTING_BLOCK || setting == SETTING_THREADS ||
                 setting == SETTING_GRID || setting == SETTING_CLUSTER;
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
    struct axis axis = {
        .setting = setting, .key = entry->key, .entry = named ? entry->key->text : NULL};
    struct map seen = axis.by_label = (struct map){.arena = arena};
    struct nodes values = node_items(arena, entry->value);
    FOR_EACH (value, values) {
        const char *label = sweep_label(arena, setting, *value);
        if (map_get(&seen, label))
            continue;
        map_put(&seen, label, label);
        if (setting == SETTING_CODE || setting == SETTING_STEPS || setting == SETTING_SYMBOLS)
            label = arena_printf(arena, "%zu", axis.choices.count + 1);
        LIST_ADD(
            arena, axis.choices,
            {.layer = layer_of(arena, setting, named ? entry->key : NULL, *value), .label = label});
    }
    FOR_EACH (choice, axis.choices)
        map_put(&axis.by_label, choice->label, choice);
    return axis;
}

static struct axes read_axes(struct arena *arena, const struct node *sweep) {
    struct axes axes = {0};
    if (sweep)
        FOR_EACH (entry, sweep->entries) {
            const struct key *key = key_named(setting_keys, entry->key->text);
            enum setting setting = (enum setting)(key - setting_keys);
            if (!key_sweeps_by_name(key) || entry->value->kind == NODE_LIST)
                LIST_ADD(arena, axes, make_axis(arena, setting, entry, false));
            else
                FOR_EACH (named, entry->value->entries)
                    LIST_ADD(arena, axes, make_axis(arena, setting, named, true));
        }
    return axes;
}

static bool read_cases(struct arena *arena, struct sweep *sweep, struct error *err) {
    const struct node *params = sweep->top->values[SETTING_PARAMS];
    if (params)
        FOR_EACH (entry, params->entries) {
            if (entry->value->kind != NODE_LIST)
                continue;
            if (!entry->value->items.count)
                return error_at(err, &entry->value->place,
                                "the param \"%s\" needs at least one value", entry->key->text);
            LIST_ADD(arena, sweep->cases, make_axis(arena, SETTING_PARAMS, entry, true));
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
static bool add_variant(struct arena *arena, struct sweep *sweep, const char *name,
                        const struct layer *layer, struct axes shared, struct error *err) {
    struct variant own = {.layer = layer, .axes = read_axes(arena, layer->values[SETTING_SWEEP])};
    struct variant variant = {.name = name, .layer = layer};
    bool unswept = layer->values[SETTING_SWEEP] && !node_present(layer->values[SETTING_SWEEP]);
    FOR_EACH (axis, shared)
        if (!unswept && !overrides(&own, axis))
            LIST_ADD(arena, variant.axes, *axis);
    variant.below = variant.axes.count;
    FOR_EACH (axis, own.axes)
        LIST_ADD(arena, variant.axes, *axis);
    FOR_EACH (axis, sweep->cases)
        if (overrides(&variant, axis))
            return error_at(err, &axis->key->place,
                            "\"%s\" makes cases, so %s cannot set it: nothing is compared across "
                            "cases",
                            axis->entry,
                            layer_hides(layer, SETTING_PARAMS, axis->entry)
                                ? arena_printf(arena, "variant \"%s\"", name)
                                : "a sweep");
    LIST_ADD(arena, sweep->variants, variant);
    return true;
}

bool sweep_read(struct arena *arena, const struct node *root, struct sweep *sweep,
                struct error *err) {
    *sweep = (struct sweep){.top = layer_from(arena, root, 0)};
    const struct node *variants = sweep->top->values[SETTING_VARIANTS];
    struct axes shared = read_axes(arena, sweep->top->values[SETTING_SWEEP]);
    if (!read_cases(arena, sweep, err))
        return false;
    if (!variants || !variants->entries.count)
        return add_variant(arena, sweep, NULL, NEW(arena, struct layer), shared, err);
    FOR_EACH (entry, variants->entries)
        if (!add_variant(arena, sweep, entry->key->text,
                         layer_from(arena, entry->value, SETTING_FLAGS), shared, err))
            return false;
    return true;
}
