#include "bind/items.h"

#include <assert.h>
#include <inttypes.h>

#include "base/hash.h"
#include "bind/contents.h"

enum { POINTER_BYTES = 8, MOST_ITEM_BYTES = 1 << 22 };

bool items_wanted(const struct buffer_spec *spec) {
    return spec->items || spec->fill == FILL_POINTERS;
}

static bool is_zeros(const struct buffer_spec *spec) {
    return spec->fill == FILL_NUMBERS && spec->numbers.count == 1 &&
           number_to_double(spec->numbers.items[0]) == 0;
}

/* None for a buffer that is filled as a run of scalars. */
static struct leaves fields_to_fill(const struct buffer_spec *spec, const struct buffer_use *use) {
    static struct leaf any_pointer = {.name = "", .is_pointer = true};
    bool holds_pointers = use->fields.count == 1 && use->fields.items[0].is_pointer;
    if (spec->fill == FILL_POINTERS)
        return holds_pointers ? use->fields : (struct leaves){.items = &any_pointer, .count = 1};
    bool is_mixed = !spec->type && !use->type && spec->fill != FILL_FILE && !is_zeros(spec);
    return spec->fill == FILL_FIELDS || (spec->items && is_mixed) ? use->fields
                                                                  : (struct leaves){0};
}

static const struct buffer_spec *buffer_named(const struct trial *trial, const char *name) {
    FOR_EACH (spec, trial->buffers)
        if (text_equal(spec->name, name))
            return spec;
    return NULL;
}

/* A list as long as the vector or array that it is given for has a value for each part. */
static void take_own_number(struct leaves leaves, const struct leaf *leaf,
                            struct buffer_spec *field) {
    size_t count = 0, at = 0;
    FOR_EACH (other, leaves) {
        at = other == leaf ? count : at;
        count += leaf_is_within(other, field->name);
    }
    if (field->fill == FILL_NUMBERS && field->numbers.count == count)
        field->numbers = (struct numbers){.items = &field->numbers.items[at], .count = 1};
}

/* What `fields` gives the leaf; else the buffer or param of its name; else the default fill. */
static struct buffer_spec fill_of(struct packing *packing, const struct buffer_spec *spec,
                                  struct leaves leaves, const struct leaf *leaf) {
    const struct buffer_spec *given = NULL;
    FOR_EACH (field, spec->fields)
        if (leaf_is_within(leaf, field->name) &&
            (!given || strlen(field->name) > strlen(given->name)))
            given = field;
    if (given) {
        struct buffer_spec field = *given;
        take_own_number(leaves, leaf, &field);
        return field;
    }
    if (spec->states_fill && spec->fill != FILL_FIELDS && (!leaf->is_pointer || spec->target))
        return *spec;
    const char *name = leaf_own_name(leaf);
    struct buffer_spec field = {.fill_place = spec->fill_place};
    if (leaf->is_pointer && buffer_named(packing->trial, name))
        return (struct buffer_spec){.fill_place = spec->fill_place,
                                    .fill = FILL_POINTERS,
                                    .target = name,
                                    .expression = "0"};
    FOR_EACH (param, packing->trial->params)
        if (!leaf->is_pointer && text_equal(param->name, name)) {
            map_put(packing->bound_params, param->name, param);
            field.fill = FILL_NUMBERS;
            LIST_ADD(packing->arena, field.numbers, param->number);
        }
    return field;
}

static const char *path_of(struct arena *arena, const struct buffer_spec *spec,
                           const struct leaf *leaf) {
    return arena_printf(arena, "%s[]%s%s", spec->name, *leaf->name ? "." : "", leaf->name);
}

static bool follow(struct packing *packing, size_t index, bool *followed) {
    const struct trial *trial = packing->trial;
    const struct buffer_spec *spec = &trial->buffers.items[index];
    if (followed[index] || !items_wanted(spec))
        return true;
    struct leaves leaves = fields_to_fill(spec, &packing->uses[index]);
    followed[index] = leaves.count != 0;
    FOR_EACH (leaf, leaves) {
        const char *name = leaf->is_pointer ? fill_of(packing, spec, leaves, leaf).target : NULL;
        if (!name)
            continue;
        size_t target = (size_t)(buffer_named(trial, name) - trial->buffers.items);
        if (!packing_use_buffer(packing, path_of(packing->arena, spec, leaf), target, leaf) ||
            !follow(packing, target, followed))
            return false;
    }
    return true;
}

bool items_follow_pointers(struct packing *packing) {
    size_t count = packing->trial->buffers.count;
    bool *followed = NEW_ARRAY(packing->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        if (packing->uses[i].used && !follow(packing, i, followed))
            return false;
    return true;
}

static bool add_field(struct packing *packing, const struct buffer_spec *spec, struct leaves leaves,
                      const struct leaf *leaf, struct buffer *buffer) {
    struct buffer_spec field = fill_of(packing, spec, leaves, leaf);
    field.name = path_of(packing->arena, spec, leaf);
    field.count = spec->items ? spec->items : spec->count;
    field.seed = pattern_random(spec->seed, hash_string(leaf->name));
    if (leaf->is_pointer && is_zeros(&field))
        return true;
    if (leaf->is_pointer != (field.target != NULL))
        return error_at(
            packing->err, &field.fill_place,
            leaf->is_pointer
                ? "%s is a pointer; under \"fields\", give it a buffer, as in x + 4 * i, or nullptr"
                : "%s is not a pointer, so it takes numbers",
            field.name);
    struct field_fill made = {.offset_bytes = leaf->offset,
                              .values = {.type = leaf->is_pointer ? SCALAR_I64 : leaf->type},
                              .target_name = field.target};
    struct fill_limits limits = {.integers = true, .bytes = true, .greatest = 1};
    if (!leaf->is_bool) {
        limits = (struct fill_limits){0};
        fill_limits_add(&limits, made.values.type);
    }
    field.fill = field.target ? FILL_EXPRESSION : field.fill;
    if (!fills_resolve(packing->arena, &field, &limits, &made.values, packing->err))
        return false;
    LIST_ADD(packing->arena, buffer->fields, made);
    return true;
}

static bool check_field_names(struct packing *packing, const struct buffer_spec *spec,
                              struct leaves leaves) {
    if (spec->fill == FILL_FIELDS && !leaves.count)
        return error_at(packing->err, &spec->fill_place,
                        "the fields of \"%s\" are unknown: no parameter points to it as a struct "
                        "that the kernel looks into, without unions or bit fields",
                        spec->name);
    FOR_EACH (field, spec->fields) {
        bool exists = false;
        FOR_EACH (leaf, leaves)
            exists |= leaf_is_within(leaf, field->name);
        if (!exists)
            return error_at(packing->err, &field->place,
                            "the items of \"%s\" have no field \"%s\"%s", spec->name, field->name,
                            leaves_suggest(packing->arena, leaves, field->name));
    }
    return true;
}

static bool size_items(const struct buffer_spec *spec, const struct buffer_use *use,
                       struct buffer *buffer, struct error *err) {
    if (spec->fill == FILL_POINTERS) {
        enum scalar_type type = buffer->type ? buffer->type : SCALAR_U64;
        buffer->type = SCALAR_U64;
        buffer->item_bytes = POINTER_BYTES;
        return (!scalar_is_float(type) && scalar_bytes(type) == POINTER_BYTES &&
                use->pointee_bytes <= POINTER_BYTES) ||
               error_at(err, &spec->fill_place, "\"%s\" is filled with pointers, but is used as %s",
                        spec->name,
                        type == SCALAR_U64 ? "structs; use \"fields\"" : scalar_names[type]);
    }
    buffer->item_bytes =
        use->pointee_bytes ? use->pointee_bytes : (int64_t)scalar_bytes(buffer->type);
    buffer->type = buffer->type ? buffer->type : SCALAR_U8;
    if (!buffer->item_bytes || buffer->item_bytes > MOST_ITEM_BYTES)
        return error_at(err, &spec->place,
                        "no parameter tells the size of an item of \"%s\", up to 4 MiB; give "
                        "\"count\" and \"type\"",
                        spec->name);
    return buffer->item_bytes % (int64_t)scalar_bytes(buffer->type) == 0 ||
           error_at(err, &spec->place,
                    "an item of \"%s\" has %" PRId64
                    " bytes, which are no whole number of %s elements",
                    spec->name, buffer->item_bytes, scalar_names[buffer->type]);
}

bool items_resolve(struct packing *packing, const struct buffer_spec *spec,
                   const struct buffer_use *use, const struct fill_limits *limits,
                   struct buffer *buffer) {
    struct leaves leaves = fields_to_fill(spec, use);
    if (!check_field_names(packing, spec, leaves) || !size_items(spec, use, buffer, packing->err))
        return false;
    buffer->count = (spec->items ? spec->items : spec->count) * buffer->item_bytes /
                    (int64_t)scalar_bytes(buffer->type);
    if (!leaves.count) {
        struct fill_limits own = *limits;
        fill_limits_add(&own, buffer->type);
        return fills_resolve(packing->arena, spec, &own, buffer, packing->err);
    }
    buffer->name = spec->name;
    buffer->output = spec->output;
    buffer->compare = spec->compare;
    buffer->contents.kind = CONTENTS_FIELDS;
    buffer->contents.pattern.seed = spec->seed;
    FOR_EACH (leaf, leaves)
        if (!add_field(packing, spec, leaves, leaf, buffer))
            return false;
    return true;
}

/* The rest are checked as they are made. */
static bool check_ends(const struct field_fill *field, struct error *err) {
    uint64_t offset;
    return contents_of_field(field, 0, 1, &offset, err) &&
           contents_of_field(field, field->values.count - 1, 1, &offset, err);
}

static void add_targets(struct buffers buffers, const struct buffer *from, bool *seen,
                        struct text *keys) {
    FOR_EACH (field, from->fields)
        if (field->target_name && !seen[field->target]) {
            struct buffer target = buffers.items[field->target];
            seen[field->target] = true;
            target.targets_key = NULL;
            text_add(keys, buffer_key(keys->arena, &target));
            add_targets(buffers, &target, seen, keys);
        }
}

bool items_link(struct arena *arena, struct buffers buffers, struct error *err) {
    FOR_EACH (buffer, buffers)
        FOR_EACH (field, buffer->fields) {
            if (!field->target_name)
                continue;
            while (!text_equal(buffers.items[field->target].name, field->target_name)) {
                field->target++;
                assert((size_t)field->target < buffers.count);
            }
            const struct buffer *target = &buffers.items[field->target];
            field->target_unit_bytes = buffer_unit_bytes(target);
            field->target_units = (int64_t)buffer_bytes(target) / field->target_unit_bytes;
            if (!check_ends(field, err))
                return false;
        }
    /* Trials share a buffer on the device only if they share all that it points to. */
    FOR_EACH (buffer, buffers) {
        if (!buffer->fields.count)
            continue;
        struct text keys = {.arena = arena_create()};
        add_targets(buffers, buffer, NEW_ARRAY(keys.arena, bool, buffers.count), &keys);
        buffer->targets_key = keys.size ? hash_hex(arena, text_blob(&keys)) : NULL;
        arena_destroy(keys.arena);
    }
    return true;
}
