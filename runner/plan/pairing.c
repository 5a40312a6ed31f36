#include "plan/pairing.h"

/* One case's trials, by name and by axes. */
struct lookup {
    struct planning *planning;
    struct arena *scratch;
    const struct trial *all;
    size_t first, end;
    struct map by_name, by_axes, by_variant;
};

static const char *axes_key(struct arena *arena, struct pairs axes) {
    return pairs_join(arena, axes, "\n");
}

static struct lookup open_lookup(struct planning *planning, struct arena *scratch,
                                 const struct plan *plan, size_t first) {
    const struct trial *all = plan->trials.items;
    struct lookup lookup = {planning, scratch, all, first, first, {scratch}, {scratch}, {scratch}};
    for (; lookup.end < plan->trials.count && all[lookup.end].case_index == all[first].case_index;
         lookup.end++) {
        const struct trial *trial = &all[lookup.end];
        const char *variant = pairs_get(trial->axes, "variant");
        map_put(&lookup.by_name, trial->name, trial);
        map_put(&lookup.by_axes, axes_key(scratch, trial->axes), trial);
        if (variant && !map_get(&lookup.by_variant, variant))
            map_put(&lookup.by_variant, variant, trial);
    }
    return lookup;
}

/* The trial that has the `wanted` values, and on every other axis of its own is like `trial`. On
 * an axis that `trial` lacks, the first value stands. */
static size_t find_partner(const struct lookup *lookup, const struct trial *trial,
                           struct pairs wanted) {
    const char *variant = pairs_get(wanted, "variant");
    const struct trial *model = variant ? map_get(&lookup->by_variant, variant) : trial;
    if (!model)
        return NO_TRIAL;
    struct pairs axes = {0};
    size_t matched = 0;
    FOR_EACH (axis, model->axes) {
        const char *value = pairs_get(wanted, axis->name);
        matched += value != NULL;
        value = value ? value : pairs_get(trial->axes, axis->name);
        LIST_ADD(lookup->scratch, axes, {axis->name, value ? value : axis->value});
    }
    const struct trial *partner = map_get(&lookup->by_axes, axes_key(lookup->scratch, axes));
    return partner && matched == wanted.count ? (size_t)(partner - lookup->all) : NO_TRIAL;
}

/* A trial's name; or a swept variant's, which pairs as {variant: name} does. */
static bool find_named(const struct lookup *lookup, const struct trial *trial,
                       const struct node *name, size_t *index) {
    const struct trial *named = map_get(&lookup->by_name, name->text);
    struct pair variant = {"variant", name->text};
    *index = named ? (size_t)(named - lookup->all)
                   : find_partner(lookup, trial, (struct pairs){&variant, 1});
    if (named || map_get(&lookup->by_variant, name->text))
        return true;
    struct strings names = {0};
    for (size_t i = lookup->first; i < lookup->end; i++)
        LIST_ADD(lookup->scratch, names, lookup->all[i].name);
    const char *where = pairs_join(lookup->scratch, trial->case_params, " ");
    return error_at(lookup->planning->err, &name->place, "there is no trial \"%s\"%s%s%s",
                    name->text, *where ? " at " : "", where,
                    text_suggest_or_list(lookup->scratch, name->text, names, "the trials are"));
}

static bool check_axis(struct planning *planning, const struct plan *plan,
                       const struct entry *entry, const char *value) {
    struct strings names = {0}, values = {0};
    FOR_EACH (trial, plan->trials)
        FOR_EACH (axis, trial->axes) {
            bool named = text_equal(axis->name, entry->key->text);
            if (named && text_equal(axis->value, value))
                return true;
            struct strings *list = named ? &values : &names;
            if (list->count < 64 && !strings_contain(*list, named ? axis->value : axis->name))
                LIST_ADD(planning->arena, *list, named ? axis->value : axis->name);
        }
    if (values.count)
        return error_at(planning->err, &entry->value->place, "no trial has %s=%s%s",
                        entry->key->text, value,
                        text_suggest_or_list(planning->arena, value, values, "its values are"));
    return error_at(planning->err, &entry->key->place,
                    "a baseline pairs by \"variant\" or by what is swept, and \"%s\" is neither%s",
                    entry->key->text,
                    text_suggest_or_list(planning->arena, entry->key->text, names, "the axes are"));
}

/* {BLOCK: 8} and {defines: {BLOCK: 8}} mean the same. */
static bool read_wanted(struct planning *planning, const struct plan *plan, const struct node *map,
                        struct pairs *wanted) {
    FOR_EACH (entry, map->entries) {
        const struct key *key = key_named(setting_keys, entry->key->text);
        if (key && key_sweeps_by_name(key) && entry->value->kind == NODE_MAP) {
            if (!read_wanted(planning, plan, entry->value, wanted))
                return false;
            continue;
        }
        const char *value =
            sweep_label(planning->arena, key ? (enum setting)(key - setting_keys) : SETTING_PARAMS,
                        entry->value);
        if (!check_axis(planning, plan, entry, value))
            return false;
        LIST_ADD(planning->arena, *wanted, {entry->key->text, value});
    }
    return true;
}

static bool assign_trial(const struct lookup *lookup, const struct node *baseline,
                         struct pairs wanted, struct layers layers, struct trial *trial) {
    trial->baseline = wanted.count ? find_partner(lookup, trial, wanted) : lookup->first;
    if (baseline && baseline->kind == NODE_SCALAR &&
        !find_named(lookup, trial, baseline, &trial->baseline))
        return false;
    const struct node *reference = layers_entry(layers, SETTING_CHECK, "reference");
    trial->reference = trial->baseline;
    if (!trial->checked || trial->expected.count) {
        trial->reference = NO_TRIAL;
        return true;
    }
    return !reference || find_named(lookup, trial, reference, &trial->reference);
}

bool pairing_assign(struct planning *planning, struct combinations combinations,
                    struct plan *plan) {
    const struct node *baseline = node_get(planning->experiment->root, "baseline");
    struct pairs wanted = {0};
    if (baseline && baseline->kind == NODE_LIST)
        return error_at(planning->err, &baseline->place,
                        "\"baseline\" should be a trial's name or a mapping, not a list");
    bool ok = !baseline || read_wanted(planning, plan, baseline, &wanted);
    for (size_t first = 0; ok && first < plan->trials.count;) {
        struct arena *scratch = arena_create();
        struct lookup lookup = open_lookup(planning, scratch, plan, first);
        for (; ok && first < lookup.end; first++)
            ok = assign_trial(&lookup, baseline, wanted, combinations.items[first].layers,
                              &plan->trials.items[first]);
        arena_destroy(scratch);
    }
    return ok;
}
