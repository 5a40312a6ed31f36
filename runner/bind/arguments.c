#include "bind/arguments.h"

#include <assert.h>
#include <inttypes.h>

enum { POINTER_BYTES = 8 };

/* One parameter, while its bytes are filled. */
struct slot {
    struct packing *packing;
    const struct step_spec *step;
    const struct kernel *kernel;
    const struct parameter *parameter;
    const char *label;   /* `"n" (int) of saxpy` */
    const char *subject; /* that, after "parameter" */
    char *bytes;
    struct argument *argument;
};

/* A stated type wins, since raw bits are often moved through integer pointers; but a
 * floating-point pointer to anything else would read nonsense. */
static bool settle_type(struct packing *packing, const char *label, size_t index,
                        enum scalar_type wanted) {
    const struct buffer_spec *spec = &packing->trial->buffers.items[index];
    struct buffer_use *use = &packing->uses[index];
    enum scalar_type known = spec->type ? spec->type : use->type;
    bool raw =
        !scalar_is_float(wanted) &&
        (spec->type || (!scalar_is_float(known) && scalar_bytes(known) == scalar_bytes(wanted)));
    /* Eight-bit floats are as often handled as the bytes that store them. */
    raw |= scalar_bytes(known) == 1 && scalar_bytes(wanted) == 1 &&
           scalar_is_fp8(known) != scalar_is_fp8(wanted);
    if (known && wanted && known != wanted && !raw)
        return error_at(packing->err, &spec->place,
                        "the buffer \"%s\" holds %s%s, but %s points to %s", spec->name,
                        scalar_names[known], spec->type ? "" : " for another parameter", label,
                        scalar_names[wanted]);
    use->used = true;
    use->type = known && !(raw && !spec->type && scalar_is_fp8(wanted)) ? known : wanted;
    return true;
}

static bool pack_null(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    (void)leaf;
    return number_to_double(value->number) == 0 ||
           error_at(slot->packing->err, &value->place,
                    "parameter %s is a pointer, so it takes a buffer or nullptr", slot->label);
}

bool arguments_use_buffer(struct packing *packing, const char *label, size_t index,
                          const struct leaf *pointer) {
    const struct error *unusable = packing->trial->buffers.items[index].error;
    struct buffer_use *use = &packing->uses[index];
    if (unusable)
        return error_input(packing->err, "%s", unusable->message);
    use->is_bool |= pointer->is_bool;
    use->is_read = true;
    use->is_written |= !pointer->is_const;
    if (!use->fields.count && pointer->pointee_bytes >= use->pointee_bytes) {
        use->pointee_bytes = pointer->pointee_bytes;
        use->fields = pointer->fields;
    }
    if (pointer->pointee.members.count)
        use->record = pointer->pointee;
    return settle_type(packing, label, index, pointer->type);
}

static bool pack_buffer(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    struct packing *packing = slot->packing;
    struct leaf pointer = *leaf;
    pointer.type = value->stated ? value->stated : leaf->type;
    if (value->number.whole && !packing->trial->buffers.items[value->buffer].items)
        pointer.pointee = (struct record){0}; /* it need not be at a struct's start */
    if (!slot->argument->pointers.items) {    /* most have one, and a pipeline may have very many */
        slot->argument->pointers.items = NEW(packing->arena, struct pointer);
        slot->argument->pointers.capacity = 1;
    }
    LIST_ADD(packing->arena, slot->argument->pointers,
             {.at = leaf->offset,
              .buffer = (int64_t)value->buffer,
              .buffer_offset = (int64_t)value->number.whole});
    return arguments_use_buffer(packing, slot->subject, value->buffer, &pointer);
}

static const char *const object_examples[] = {
    [OBJECT_TENSOR_MAP] = "{tensor_map: BUFFER, size: [columns, rows], box: [64, 8]}",
    [OBJECT_TEXTURE] = "{texture: BUFFER, size: [width, height]}",
    [OBJECT_SURFACE] = "{surface: BUFFER, size: [width, height]}",
};

static bool wants_object(struct slot *slot, const struct place *place, enum object_kind kind) {
    return error_at(slot->packing->err, place, "parameter %s takes, under \"args\", %s",
                    slot->label, object_examples[kind]);
}

/* Steps that describe an object alike share it. */
static int64_t add_object(struct packing *packing, const struct value *value) {
    struct objects *objects = &packing->launch->objects;
    struct object object = *value->object;
    object.buffer = (int64_t)value->buffer;
    object.buffer_offset = (int64_t)value->number.whole;
    for (size_t i = 0; i < objects->count; i++)
        if (memcmp(&objects->items[i], &object, sizeof object) == 0)
            return (int64_t)i;
    LIST_ADD(packing->arena, *objects, object);
    LIST_ADD(packing->arena, packing->object_places, value->place);
    return (int64_t)objects->count - 1;
}

static bool pack_object(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    struct packing *packing = slot->packing;
    const struct object *object = value->object;
    bool is_map = object->kind == OBJECT_TENSOR_MAP;
    if (leaf->object && leaf->object != object->kind)
        return wants_object(slot, &value->place, leaf->object);
    if (!leaf->object && (is_map ? !leaf->is_pointer || scalar_is_float(leaf->type)
                                 : leaf->is_pointer || leaf->type != SCALAR_U64))
        return error_at(packing->err, &value->place, "parameter %s is not %s", slot->label,
                        is_map ? "a CUtensorMap or a pointer to one"
                               : "a texture or surface object");
    struct buffer_use *use = &packing->uses[value->buffer];
    use->used = true;
    use->is_read |= !object->in_array;
    use->is_written |= is_map;
    use->object_type = use->object_type ? use->object_type : object->type;
    LIST_ADD(
        packing->arena, slot->argument->handles,
        {.at = leaf->offset, .object = add_object(packing, value), .by_pointer = leaf->is_pointer});
    return true;
}

static bool pack_number(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    struct packing *packing = slot->packing;
    enum scalar_type stated = value->stated;
    uint64_t bits = 0;
    if (stated && stated != leaf->type &&
        (scalar_is_float(stated) || scalar_is_float(leaf->type) ||
         scalar_bytes(stated) != scalar_bytes(leaf->type)))
        return error_at(packing->err, &value->place, "parameter %s is %s, not %s", slot->label,
                        scalar_names[leaf->type], scalar_names[stated]);
    if (!number_to_element(value->number, leaf->type, &bits) || (leaf->is_bool && bits > 1))
        return error_at(packing->err, &value->place, "%s does not fit parameter %s%s",
                        number_text(packing->arena, value->number), slot->label,
                        value->number.has_remainder ? "; to round a division, use ceil_div(a, b)"
                                                    : "");
    memcpy(slot->bytes + leaf->offset, &bits, scalar_bytes(leaf->type));
    return true;
}

/* How each kind of value fills a pointer, and a scalar if it can. Lists are flattened first. */
static const struct value_packer {
    bool (*pointer)(struct slot *slot, const struct leaf *leaf, const struct value *value);
    bool (*scalar)(struct slot *slot, const struct leaf *leaf, const struct value *value);
} value_packers[] = {
    [VALUE_NUMBER] = {.pointer = pack_null, .scalar = pack_number},
    [VALUE_BUFFER] = {.pointer = pack_buffer},
    [VALUE_NULL] = {.pointer = pack_null},
    [VALUE_OBJECT] = {.pointer = pack_object, .scalar = pack_object},
    [VALUE_FIELDS] = {0},
};

static void flatten(struct arena *arena, const struct value *value, struct values *flat) {
    if (value->kind != VALUE_LIST)
        LIST_ADD(arena, *flat, *value);
    else
        FOR_EACH (item, value->items)
            flatten(arena, item, flat);
}

/* Where only its size is known, a parameter is laid out from the stated types as C would. */
static bool guess_leaves(struct slot *slot, const struct value *whole, struct values flat,
                         struct parameter *guessed) {
    struct packing *packing = slot->packing;
    int64_t end = 0, widest = 1;
    FOR_EACH (value, flat) {
        bool is_map = value->object && value->object->kind == OBJECT_TENSOR_MAP;
        bool pointer =
            !value_packers[value->kind].scalar || (is_map && guessed->bytes < TENSOR_MAP_BYTES);
        if (!pointer && !value->stated && !value->object)
            return error_at(packing->err, &value->place,
                            "the type of parameter %s is unknown; state it, as in {i32: n}",
                            slot->label);
        int64_t size = is_map && !pointer         ? TENSOR_MAP_BYTES
                       : pointer || value->object ? POINTER_BYTES
                                                  : (int64_t)scalar_bytes(value->stated);
        int64_t offset = (end + size - 1) / size * size;
        LIST_ADD(packing->scratch, guessed->leaves,
                 {.name = "",
                  .offset = offset,
                  .is_pointer = pointer,
                  .type = value->stated,
                  .object = value->object ? value->object->kind : OBJECT_NONE});
        end = offset + size;
        widest = size > widest ? size : widest;
    }
    end = (end + widest - 1) / widest * widest;
    return end == guessed->bytes ||
           error_at(packing->err, &whole->place,
                    "parameter %s takes %" PRId64 " bytes, and this value has %" PRId64,
                    slot->label, guessed->bytes, end);
}

static bool pack_leaf(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    const struct value_packer *packer = &value_packers[value->kind];
    bool is_map = leaf->object == OBJECT_TENSOR_MAP && !leaf->is_pointer;
    if (leaf->object && !leaf->is_pointer && !value->object && (is_map || !packer->scalar))
        return wants_object(slot, &value->place, leaf->object);
    if (!leaf->is_pointer && !packer->scalar)
        return error_at(slot->packing->err, &value->place,
                        "parameter %s is not a pointer, so it takes a number", slot->label);
    assert(packer->pointer);
    return (leaf->is_pointer ? packer->pointer : packer->scalar)(slot, leaf, value);
}

static const struct value *named_value(struct values values, const char *name) {
    FOR_EACH (value, values)
        if (text_equal(value->name, name))
            return value;
    return NULL;
}

/* By name: `args` first, then buffers for a pointer and params for anything else. */
static bool find_named(struct slot *slot, const char *name, bool pointer, struct value *found) {
    struct packing *packing = slot->packing;
    const struct value *value = name ? named_value(slot->step->args, name) : NULL;
    struct map *noted = value ? packing->taken : packing->bound_params;
    if (!value) {
        value = named_value(packing->trial->params, name);
        FOR_EACH (buffer, packing->trial->buffers)
            if ((pointer || !value) && text_equal(buffer->name, name)) {
                *found = (struct value){.place = buffer->place,
                                        .kind = VALUE_BUFFER,
                                        .buffer = (size_t)(buffer - packing->trial->buffers.items)};
                return true;
            }
    }
    if (!value)
        return false;
    map_put(noted, value->name, value);
    *found = *value;
    return true;
}

static bool has_fields(const struct value *value) {
    bool found = value->kind == VALUE_FIELDS;
    FOR_EACH (item, value->items)
        found = found || has_fields(item);
    return found;
}

/* Gives `value` to the leaves within `path`. `given` has an entry for each of the parameter's. */
static bool assign_field(struct slot *slot, const char *path, const struct value *value,
                         const struct value **given) {
    struct arena *arena = slot->packing->scratch;
    struct error *err = slot->packing->err;
    struct leaves leaves = slot->parameter->leaves;
    struct indexes within = {0};
    for (size_t i = 0; i < leaves.count; i++)
        if (leaf_is_within(&leaves.items[i], path))
            LIST_ADD(arena, within, i);
    if (!within.count)
        return error_at(err, &value->place, "parameter %s has no field \"%s\"%s", slot->label, path,
                        leaves_suggest(arena, leaves, path));
    if (has_fields(value)) {
        for (size_t i = 0; i < value->items.count; i++) {
            const struct value *item = &value->items.items[i];
            const char *inner =
                item->name ? arena_printf(arena, "%s%s%s", path, *path ? "." : "", item->name)
                           : arena_printf(arena, "%s[%zu]", path, i);
            if (!assign_field(slot, inner, item, given))
                return false;
        }
        return true;
    }
    struct values flat = {0};
    flatten(arena, value, &flat);
    if (flat.count != within.count)
        return error_at(err, &value->place,
                        "field \"%s\" of parameter %s takes %zu value%s, not %zu", path,
                        slot->label, within.count, within.count == 1 ? "" : "s", flat.count);
    for (size_t i = 0; i < flat.count; i++) {
        if (given[within.items[i]])
            return error_at(err, &value->place, "field \"%s\" is given twice",
                            leaves.items[within.items[i]].name);
        given[within.items[i]] = &flat.items[i];
    }
    return true;
}

static bool pack_fields(struct slot *whole, const struct value *value) {
    struct packing *packing = whole->packing;
    struct leaves leaves = whole->parameter->leaves;
    if (!whole->parameter->is_aggregate || !leaves.count)
        return error_at(packing->err, &value->place,
                        "parameter %s has no fields that are known by name, so a mapping here "
                        "states one type, as in {i32: n}; the types are i8 to i64, u8 to u64, f16, "
                        "bf16, f32, f64, e4m3 and e5m2",
                        whole->label);
    const struct value **given = NEW_ARRAY(packing->scratch, const struct value *, leaves.count);
    if (!assign_field(whole, "", value, given))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        const struct leaf *leaf = &leaves.items[i];
        struct slot slot = *whole;
        struct value named = {0};
        slot.label = arena_printf(packing->scratch, "%s, field \"%s\",", whole->label, leaf->name);
        if (!given[i] &&
            (!find_named(&slot, leaf_own_name(leaf), leaf->is_pointer, &named) ||
             named.items.count || named.kind == VALUE_LIST || named.kind == VALUE_FIELDS))
            return error_at(
                packing->err, &value->place,
                "parameter %s needs a value: give it under \"args\", or add \"%s\" to \"%s\"",
                slot.label, leaf_own_name(leaf), leaf->is_pointer ? "buffers" : "params");
        if (!pack_leaf(&slot, leaf, given[i] ? given[i] : &named))
            return false;
    }
    return true;
}

static bool pack_value(struct slot *slot, const struct value *value) {
    if (has_fields(value))
        return pack_fields(slot, value);
    struct arena *arena = slot->packing->scratch;
    struct parameter parameter = *slot->parameter;
    struct values flat = {0};
    flatten(arena, value, &flat);
    if (!parameter.leaves.count && !guess_leaves(slot, value, flat, &parameter))
        return false;
    if (flat.count != parameter.leaves.count) {
        struct strings fields = {0};
        FOR_EACH (leaf, parameter.leaves)
            LIST_ADD(arena, fields, leaf->name);
        return error_at(
            slot->packing->err, &value->place, "parameter %s takes %zu value%s, not %zu%s",
            slot->label, fields.count, fields.count == 1 ? "" : "s", flat.count,
            parameter.is_aggregate ? text_suggest_or_list(arena, "", fields, "under \"args\", list")
                                   : "");
    }
    for (size_t i = 0; i < flat.count; i++)
        if (!pack_leaf(slot, &parameter.leaves.items[i], &flat.items[i]))
            return false;
    return true;
}

static bool unbound(struct slot *slot, const struct step_spec *spec, bool pointer) {
    struct packing *packing = slot->packing;
    const char *name = slot->parameter->name;
    if (!name)
        return error_at(packing->err, &spec->place,
                        "parameter %s has no name to bind by; list the arguments in order, as in "
                        "args: [{i32: n}, x]",
                        slot->label);
    struct strings names = {0};
    FOR_EACH (value, spec->args)
        LIST_ADD(packing->arena, names, value->name);
    FOR_EACH (buffer, packing->trial->buffers)
        LIST_ADD(packing->arena, names, buffer->name);
    FOR_EACH (param, packing->trial->params)
        LIST_ADD(packing->arena, names, param->name);
    const char *near = text_nearest(name, names);
    return error_at(
        packing->err, &spec->place,
        "nothing is called \"%s\", which parameter %s needs; add it to \"%s\", or bind it "
        "with args: {%s: %s}",
        name, slot->label, pointer ? "buffers" : "params", name, near ? near : "...");
}

static bool is_nameless_map(const struct parameter *parameter) {
    return !parameter->name && parameter->bytes == TENSOR_MAP_BYTES;
}

/* Some compilers leave __grid_constant__ parameters out of the debug information. Those take the
 * tensor maps that name no other parameter, in order, if there are just enough. */
static const struct value *map_in_turn(const struct slot *slot) {
    const struct value *found = NULL;
    size_t turn = 0, nameless = 0, maps = 0;
    FOR_EACH (parameter, slot->kernel->parameters) {
        turn = parameter == slot->parameter ? nameless : turn;
        nameless += is_nameless_map(parameter);
    }
    FOR_EACH (value, slot->step->args) {
        bool is_spare = value->object && value->object->kind == OBJECT_TENSOR_MAP;
        FOR_EACH (parameter, slot->kernel->parameters)
            is_spare &= !text_equal(parameter->name, value->name);
        if (is_spare && maps++ == turn)
            found = value;
    }
    return maps == nameless ? found : NULL;
}

static bool pack_named(struct slot *slot, const struct step_spec *spec) {
    const struct parameter *parameter = slot->parameter;
    const struct leaf *only = parameter->leaves.count == 1 ? parameter->leaves.items : NULL;
    const struct value *map = is_nameless_map(parameter) ? map_in_turn(slot) : NULL;
    struct value value;
    if (find_named(slot, map ? map->name : parameter->name, only && only->is_pointer, &value))
        return pack_value(slot, &value);
    if (only && only->object)
        return wants_object(slot, &spec->place, only->object);
    FOR_EACH (leaf, parameter->leaves)
        if (parameter->is_aggregate &&
            find_named(slot, leaf_own_name(leaf), leaf->is_pointer, &value))
            return pack_fields(slot, &(struct value){.place = spec->place, .kind = VALUE_FIELDS});
    return unbound(slot, spec, only && only->is_pointer);
}

static const char *label_of(struct arena *arena, const struct kernel *kernel, size_t index) {
    const struct parameter *parameter = &kernel->parameters.items[index];
    return arena_printf(arena, "parameter %s (%s) of %s",
                        parameter->name ? arena_printf(arena, "\"%s\"", parameter->name)
                                        : arena_printf(arena, "%zu", index + 1),
                        parameter->spelling
                            ? parameter->spelling
                            : arena_printf(arena, "%" PRId64 " bytes", parameter->bytes),
                        kernel->name ? kernel->name : kernel->symbol);
}

static bool takes_stream(const struct step_spec *spec, const struct parameter *parameter) {
    return spec->kind == STEP_CALL && text_equal(parameter->spelling, "cudaStream_t");
}

bool arguments_pack(struct packing *packing, const struct step_spec *spec,
                    const struct kernel *kernel, struct step *step) {
    struct arena *arena = packing->arena;
    size_t wanted = 0, taken = 0;
    FOR_EACH (parameter, kernel->parameters)
        wanted += !takes_stream(spec, parameter);
    if (spec->args_in_order && spec->args.count != wanted)
        return error_at(
            packing->err, &spec->place, "%s takes %zu arguments%s, and \"args\" lists %zu",
            kernel->name ? kernel->name : kernel->symbol, wanted,
            wanted < kernel->parameters.count ? " besides its stream" : "", spec->args.count);
    step->arguments.capacity = kernel->parameters.count;
    step->arguments.items = NEW_ARRAY(arena, struct argument, kernel->parameters.count);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const struct parameter *parameter = &kernel->parameters.items[i];
        const char *subject = label_of(packing->scratch, kernel, i);
        struct slot slot = {.packing = packing,
                            .step = spec,
                            .kernel = kernel,
                            .parameter = parameter,
                            .label = subject + strlen("parameter "),
                            .subject = subject,
                            .bytes = arena_alloc(arena, (size_t)parameter->bytes, 1),
                            .argument = LIST_PUSH(arena, step->arguments)};
        slot.argument->bytes = (struct blob){.data = slot.bytes, .size = (size_t)parameter->bytes};
        slot.argument->is_stream = takes_stream(spec, parameter);
        if (!slot.argument->is_stream &&
            !(spec->args_in_order ? pack_value(&slot, &spec->args.items[taken++])
                                  : pack_named(&slot, spec)))
            return false;
    }
    return true;
}
