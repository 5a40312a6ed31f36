#include "bind/arguments.h"

#include <inttypes.h>

enum { POINTER_BYTES = 8 };

/* One parameter, while its bytes are filled. */
struct slot {
    struct packing *packing;
    const struct parameter *parameter;
    const char *label; /* `"n" (int) of saxpy` */
    char *bytes;
    struct argument *argument;
};

/* A stated type wins, since raw bits are often moved through integer pointers; but a
 * floating-point pointer to anything else would read nonsense. */
static bool settle_type(struct slot *slot, const struct value *value, enum scalar_type wanted) {
    const struct buffer_spec *spec = &slot->packing->trial->buffers.items[value->buffer];
    struct buffer_use *use = &slot->packing->uses[value->buffer];
    enum scalar_type known = spec->type ? spec->type : use->type;
    bool raw =
        !scalar_is_float(wanted) &&
        (spec->type || (!scalar_is_float(known) && scalar_bytes(known) == scalar_bytes(wanted)));
    if (known && wanted && known != wanted && !raw)
        return error_at(slot->packing->err, &spec->place,
                        "the buffer \"%s\" holds %s%s, but parameter %s points to %s", spec->name,
                        scalar_names[known], spec->type ? "" : " for another parameter",
                        slot->label, scalar_names[wanted]);
    use->used = true;
    use->type = known ? known : wanted;
    return true;
}

static bool pack_null(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    (void)leaf;
    return number_to_double(value->number) == 0 ||
           error_at(slot->packing->err, &value->place,
                    "parameter %s is a pointer, so it takes a buffer or nullptr", slot->label);
}

static bool pack_buffer(struct slot *slot, const struct leaf *leaf, const struct value *value) {
    struct packing *packing = slot->packing;
    const struct error *unusable = packing->trial->buffers.items[value->buffer].error;
    if (unusable)
        return error_input(packing->err, "%s", unusable->message);
    LIST_ADD(packing->arena, slot->argument->pointers,
             {.at = leaf->offset,
              .buffer = (int64_t)value->buffer,
              .buffer_offset = (int64_t)value->number.whole});
    packing->uses[value->buffer].is_bool |= leaf->is_bool;
    packing->uses[value->buffer].pointee_bytes = leaf->pointee_bytes;
    if (leaf->pointee.members.count && !value->number.whole)
        packing->uses[value->buffer].record = leaf->pointee;
    return settle_type(slot, value, value->stated ? value->stated : leaf->type);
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
};

static void flatten(struct arena *arena, const struct value *value, struct values *flat) {
    if (value->kind != VALUE_LIST)
        LIST_ADD(arena, *flat, *value);
    FOR_EACH (item, value->items)
        flatten(arena, item, flat);
}

/* Where only its size is known, a parameter is laid out from the stated types as C would. */
static bool guess_leaves(struct slot *slot, const struct value *whole, struct values flat,
                         struct parameter *guessed) {
    struct packing *packing = slot->packing;
    int64_t end = 0, widest = 1;
    FOR_EACH (value, flat) {
        bool pointer = !value_packers[value->kind].scalar;
        if (!pointer && !value->stated)
            return error_at(packing->err, &value->place,
                            "the type of parameter %s is unknown; state it, as in {i32: n}",
                            slot->label);
        int64_t size = pointer ? POINTER_BYTES : (int64_t)scalar_bytes(value->stated);
        int64_t offset = (end + size - 1) / size * size;
        LIST_ADD(packing->arena, guessed->leaves,
                 {.name = "", .offset = offset, .is_pointer = pointer, .type = value->stated});
        end = offset + size;
        widest = size > widest ? size : widest;
    }
    end = (end + widest - 1) / widest * widest;
    return end == guessed->bytes ||
           error_at(packing->err, &whole->place,
                    "parameter %s takes %" PRId64 " bytes, and this value has %" PRId64,
                    slot->label, guessed->bytes, end);
}

static bool pack_value(struct slot *slot, const struct value *value) {
    struct arena *arena = slot->packing->arena;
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
    for (size_t i = 0; i < flat.count; i++) {
        const struct leaf *leaf = &parameter.leaves.items[i];
        const struct value_packer *packer = &value_packers[flat.items[i].kind];
        if (!leaf->is_pointer && !packer->scalar)
            return error_at(slot->packing->err, &flat.items[i].place,
                            "parameter %s is not a pointer, so it takes a number", slot->label);
        if (!(leaf->is_pointer ? packer->pointer : packer->scalar)(slot, leaf, &flat.items[i]))
            return false;
    }
    return true;
}

static const struct value *named_value(struct values values, const char *name) {
    FOR_EACH (value, values)
        if (text_equal(value->name, name))
            return value;
    return NULL;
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

/* By name: `args` first, then buffers for a pointer and params for anything else. */
static bool pack_named(struct slot *slot, const struct step_spec *spec) {
    struct packing *packing = slot->packing;
    const struct parameter *parameter = slot->parameter;
    bool pointer = parameter->leaves.count == 1 && parameter->leaves.items[0].is_pointer;
    const struct value *value = parameter->name ? named_value(spec->args, parameter->name) : NULL;
    if (value) {
        map_put(packing->taken, value->name, value);
        return pack_value(slot, value);
    }
    value = named_value(packing->trial->params, parameter->name);
    FOR_EACH (buffer, packing->trial->buffers)
        if (text_equal(buffer->name, parameter->name) && (pointer || !value))
            return pack_value(
                slot, &(struct value){.place = buffer->place,
                                      .kind = VALUE_BUFFER,
                                      .buffer = (size_t)(buffer - packing->trial->buffers.items)});
    if (!value)
        return unbound(slot, spec, pointer);
    map_put(packing->bound_params, value->name, value);
    return pack_value(slot, value);
}

static const char *label_of(struct arena *arena, const struct kernel *kernel, size_t index) {
    const struct parameter *parameter = &kernel->parameters.items[index];
    return arena_printf(arena, "%s (%s) of %s",
                        parameter->name ? arena_printf(arena, "\"%s\"", parameter->name)
                                        : arena_printf(arena, "%zu", index + 1),
                        parameter->spelling
                            ? parameter->spelling
                            : arena_printf(arena, "%" PRId64 " bytes", parameter->bytes),
                        kernel->name ? kernel->name : kernel->symbol);
}

bool arguments_pack(struct packing *packing, const struct step_spec *spec,
                    const struct kernel *kernel, struct step *step) {
    struct arena *arena = packing->arena;
    if (spec->args_in_order && spec->args.count != kernel->parameters.count)
        return error_at(packing->err, &spec->place,
                        "%s takes %zu arguments, and \"args\" lists %zu",
                        kernel->name ? kernel->name : kernel->symbol, kernel->parameters.count,
                        spec->args.count);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const struct parameter *parameter = &kernel->parameters.items[i];
        struct slot slot = {.packing = packing,
                            .parameter = parameter,
                            .label = label_of(arena, kernel, i),
                            .bytes = arena_alloc(arena, (size_t)parameter->bytes, 1),
                            .argument = LIST_PUSH(arena, step->arguments)};
        slot.argument->bytes = (struct blob){.data = slot.bytes, .size = (size_t)parameter->bytes};
        if (!(spec->args_in_order ? pack_value(&slot, &spec->args.items[i])
                                  : pack_named(&slot, spec)))
            return false;
    }
    return true;
}
