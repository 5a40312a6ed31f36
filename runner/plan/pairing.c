#include "plan/pairing.h"

/* A search for a point's partner, which is always in its own case. */
struct lookup {
    const struct space *space;
    struct arena *scratch;
    uint64_t point, case_rank, first, end;
    struct error *err;
};

/* Sets `*found` to the point at these ranks, or to NO_POINT if `where` leaves it out. */
static bool find_ranks(const struct lookup *lookup, const struct variant *variant,
                       const size_t *ranks, uint64_t *found) {
    *found = space_point(lookup->space, lookup->case_rank, variant, ranks);
    return space_seek(lookup->space, found, *found + 1, lookup->err);
}

/* The first point whose axis "variant" is `name`. Without variants, a swept name may be that. */
static bool find_variant(const struct lookup *lookup, const char *name, uint64_t *found) {
    const struct space *space = lookup->space;
    const struct variant *variant = map_get(&space->variants, name);
    uint64_t end = variant ? lookup->first + variant->end : lookup->end;
    for (*found = lookup->first + (variant ? variant->first : 0);
         space_seek(space, found, end, lookup->err); ++*found)
        if (*found == NO_POINT ||
            text_equal(name, pairs_get(space_axes(lookup->scratch, space, *found), "variant")))
            return true;
    return false;
}

/* The point that has the `wanted` values, and on every other axis of its own is like the lookup's.
 * On an axis that the lookup's lacks, the first value stands. */
static bool find_partner(const struct lookup *lookup, struct pairs wanted, uint64_t *found) {
    const struct space *space = lookup->space;
    const char *name = space->variants.count ? pairs_get(wanted, "variant") : NULL;
    uint64_t model = lookup->point;
    *found = NO_POINT;
    if (name && !find_variant(lookup, name, &model))
        return false;
    if (model == NO_POINT)
        return true;
    const struct variant *variant = space_variant(space, model);
    struct pairs own = space_axes(lookup->scratch, space, lookup->point);
    size_t matched = name != NULL,
           *ranks = NEW_ARRAY(lookup->scratch, size_t, variant->axes.count + 1);
    for (size_t i = 0; i < variant->axes.count; i++) {
        const struct axis *axis = &variant->axes.items[i];
        const char *label = pairs_get(wanted, axis->key->text);
        matched += label != NULL;
        label = label ? label : pairs_get(own, axis->key->text);
        const struct choice *choice = label ? map_get(&axis->by_label, label) : NULL;
        if (label && !choice)
            return true;
        ranks[i] = choice ? (size_t)(choice - axis->choices.items) : space_rank(space, model, i);
    }
    return matched != wanted.count || find_ranks(lookup, variant, ranks, found);
}

/* Reads "/KEY=LABEL" from `rest` for each axis from `at` on. A label may itself hold a slash, so
 * each place where it could end is tried. */
static bool find_labels(const struct lookup *lookup, const struct variant *variant, size_t at,
                        const char *rest, size_t *ranks, uint64_t *found) {
    if (at == variant->axes.count)
        return *rest || find_ranks(lookup, variant, ranks, found);
    const struct axis *axis = &variant->axes.items[at];
    const char *start = arena_printf(lookup->scratch, "/%s=", axis->key->text);
    if (!text_starts(rest, start))
        return true;
    rest += strlen(start);
    for (size_t size = 0, most = strlen(rest); size <= most && *found == NO_POINT; size++) {
        size += strcspn(rest + size, "/");
        const struct choice *choice =
            map_get(&axis->by_label, arena_copy(lookup->scratch, rest, size));
        ranks[at] = choice ? (size_t)(choice - axis->choices.items) : 0;
        if (choice && !find_labels(lookup, variant, at + 1, rest + size, ranks, found))
            return false;
    }
    return true;
}

/* The point whose trial is called `name`, which starts with its variant's if there are any. */
static bool find_trial(const struct lookup *lookup, const char *name, uint64_t *found) {
    const struct space *space = lookup->space;
    *found = NO_POINT;
    if (!space->variants.count)
        name = text_equal(name, "default") ? "" : arena_printf(lookup->scratch, "/%s", name);
    for (size_t size = 0, most = strlen(name); size <= most && *found == NO_POINT; size++) {
        size += strcspn(name + size, "/");
        const struct variant *variant =
            size || space->variants.count
                ? map_get(&space->variants, arena_copy(lookup->scratch, name, size))
                : space->sweep.variants.items;
        if (variant &&
            !find_labels(lookup, variant, 0, name + size,
                         NEW_ARRAY(lookup->scratch, size_t, variant->axes.count + 1), found))
            return false;
    }
    return true;
}

static bool no_such_trial(const struct lookup *lookup, const struct node *name) {
    struct strings names = {0};
    const char *where = "";
    for (uint64_t point = lookup->first;
         space_seek(lookup->space, &point, lookup->end, lookup->err) && point != NO_POINT;
         point++) {
        const struct trial *trial =
            space_trial(lookup->scratch, lookup->space, point, TRIAL_NAMES, lookup->err);
        if (!trial)
            return false;
        LIST_ADD(lookup->scratch, names, trial->name);
        where = pairs_join(lookup->scratch, trial->case_params, " ");
    }
    return error_at(lookup->err, &name->place, "there is no trial \"%s\"%s%s%s", name->text,
                    *where ? " at " : "", where,
                    text_suggest_or_list(lookup->scratch, name->text, names, "the trials are"));
}

/* A trial's name; or a swept variant's, which pairs as {variant: name} does. */
static bool find_named(const struct lookup *lookup, const struct node *name, uint64_t *found) {
    struct pair variant = {.name = "variant", .value = name->text};
    if (!find_trial(lookup, name->text, found) ||
        (*found == NO_POINT &&
         !find_partner(lookup, (struct pairs){.items = &variant, .count = 1}, found)))
        return false;
    uint64_t any = *found;
    return (any != NO_POINT || find_variant(lookup, name->text, &any)) &&
           (any != NO_POINT || no_such_trial(lookup, name));
}

static bool check_axis(struct arena *scratch, const struct space *space, const struct entry *entry,
                       const char *value, struct error *err) {
    struct strings names = {0}, values = {0};
    for (uint64_t point = 0;
         space_seek(space, &point, (uint64_t)space->size, err) && point != NO_POINT; point++) {
        struct pairs axes = space_axes(scratch, space, point);
        FOR_EACH (axis, axes) {
            bool named = text_equal(axis->name, entry->key->text);
            if (named && text_equal(axis->value, value))
                return true;
            struct strings *list = named ? &values : &names;
            if (list->count < 64 && !strings_contain(*list, named ? axis->value : axis->name))
                LIST_ADD(scratch, *list, named ? axis->value : axis->name);
        }
    }
    if (values.count)
        return error_at(err, &entry->value->place, "no trial has %s=%s%s", entry->key->text, value,
                        text_suggest_or_list(scratch, value, values, "its values are"));
    return error_at(err, &entry->key->place,
                    "a baseline pairs by \"variant\" or by what is swept, and \"%s\" is neither%s",
                    entry->key->text,
                    text_suggest_or_list(scratch, entry->key->text, names, "the axes are"));
}

/* {BLOCK: 8} and {defines: {BLOCK: 8}} mean the same. */
static bool read_wanted(struct arena *scratch, struct pairing *pairing, const struct node *map,
                        struct error *err) {
    struct arena *arena = pairing->space->planning->arena;
    FOR_EACH (entry, map->entries) {
        const struct key *key = key_named(setting_keys, entry->key->text);
        if (key && key_sweeps_by_name(key) && entry->value->kind == NODE_MAP) {
            if (!read_wanted(scratch, pairing, entry->value, err))
                return false;
            continue;
        }
        const char *value = sweep_label(
            arena, key ? (enum setting)(key - setting_keys) : SETTING_PARAMS, entry->value);
        if (!check_axis(scratch, pairing->space, entry, value, err))
            return false;
        LIST_ADD(arena, pairing->wanted, {.name = entry->key->text, .value = value});
    }
    return true;
}

bool pairing_open(const struct space *space, struct pairing *pairing, struct error *err) {
    const struct node *baseline = space->sweep.top->values[SETTING_BASELINE];
    *pairing = (struct pairing){.space = space, .baseline = baseline};
    if (baseline && baseline->kind == NODE_LIST)
        return error_at(err, &baseline->place,
                        "\"baseline\" should be a trial's name or a mapping, not a list");
    struct arena *scratch = arena_create();
    bool ok = !baseline || read_wanted(scratch, pairing, baseline, err);
    arena_destroy(scratch);
    return ok;
}

bool pairing_find(const struct pairing *pairing, uint64_t point, uint64_t *baseline,
                  uint64_t *reference, struct error *err) {
    const struct space *space = pairing->space;
    struct lookup lookup = {.space = space, .scratch = arena_create(), .point = point, .err = err};
    lookup.case_rank = point / space->case_size;
    *baseline = lookup.first = lookup.case_rank * space->case_size;
    lookup.end = lookup.first + space->case_size;
    bool by_name = pairing->baseline && pairing->baseline->kind == NODE_SCALAR;
    bool ok = by_name                 ? find_named(&lookup, pairing->baseline, baseline)
              : pairing->wanted.count ? find_partner(&lookup, pairing->wanted, baseline)
                                      : space_seek(space, baseline, lookup.end, err);
    if (ok && reference) {
        const struct node *name =
            layers_entry(space_layers(lookup.scratch, space, point), SETTING_CHECK, "reference");
        *reference = *baseline;
        ok = !name || find_named(&lookup, name, reference);
    }
    arena_destroy(lookup.scratch);
    return ok;
}
