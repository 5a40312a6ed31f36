#include "bind/object_rules.h"

#include <inttypes.h>

struct checking {
    struct object *object;
    const struct buffer *buffer;
    const struct place *place;
    struct error *err;
};

static bool check_reach(struct checking in, double bytes) {
    double end = bytes + (double)in.object->buffer_offset;
    return end <= (double)buffer_bytes(in.buffer) ||
           error_at(in.err, in.place, "these sizes reach %.0f bytes into \"%s\", which has %zu",
                    end, in.buffer->name, buffer_bytes(in.buffer));
}

static bool check_box(struct checking in) {
    const struct object *map = in.object;
    int64_t row_bytes = map->box[0] * (int64_t)scalar_bytes(map->type);
    int span_bytes = 16 << (map->swizzle < SWIZZLE_128B ? map->swizzle : SWIZZLE_128B);
    if (map->interleave)
        return true;
    if (row_bytes % 16)
        return error_at(in.err, in.place,
                        "the box's innermost size is %" PRId64 " bytes, which is no multiple of 16",
                        row_bytes);
    return !map->swizzle || row_bytes <= span_bytes ||
           error_at(in.err, in.place,
                    "the box's innermost size is %" PRId64 " bytes, which is over the swizzle's %d",
                    row_bytes, span_bytes);
}

static bool check_tensor_map(struct checking in) {
    struct object *map = in.object;
    int alignment = map->interleave == INTERLEAVE_32B ? 32 : 16;
    double packed = (double)map->size[0] * (double)scalar_bytes(map->type), reach = packed;
    for (int64_t axis = 1; axis < map->rank; axis++) {
        int64_t *stride = &map->stride_bytes[axis - 1];
        if (!map->has_strides && !check_reach(in, packed))
            return false;
        *stride = map->has_strides ? *stride : (int64_t)packed;
        if (*stride % alignment)
            return error_at(
                in.err, in.place, "a stride of %" PRId64 " bytes is no multiple of %d%s", *stride,
                alignment, map->has_strides ? "" : "; pad the rows, and give \"stride\"");
        reach += (double)(map->size[axis] - 1) * (double)*stride;
        packed *= (double)map->size[axis];
    }
    if (map->buffer_offset % alignment)
        return error_at(in.err, in.place,
                        "a tensor map starts at a multiple of %d bytes, not at %" PRId64, alignment,
                        map->buffer_offset);
    if (map->oob_fill && (!scalar_is_float(map->type) || scalar_is_fp8(map->type)))
        return error_at(in.err, in.place, "\"oob_fill: nan\" does not go with %s",
                        scalar_names[map->type]);
    return check_box(in) && check_reach(in, reach);
}

static bool check_pitch(struct checking in) {
    int64_t pitch = in.object->stride_bytes[0], row_bytes = (int64_t)object_row_bytes(in.object);
    if (pitch % 32 || pitch < row_bytes)
        return error_at(in.err, in.place,
                        "\"pitch\" should be a multiple of 32 that holds a row of %" PRId64
                        " bytes, not %" PRId64,
                        row_bytes, pitch);
    return check_reach(in, (double)pitch * (double)(in.object->size[1] - 1) + (double)row_bytes);
}

static bool check_image(struct checking in) {
    struct object *image = in.object;
    int64_t size = (int64_t)scalar_bytes(image->type), texel_bytes = size * image->channels;
    bool is_float = image->type == SCALAR_F32 || image->type == SCALAR_F16;
    if (!image->size[0])
        image->size[0] = ((int64_t)buffer_bytes(in.buffer) - image->buffer_offset) / texel_bytes;
    if (!image->size[0])
        return check_reach(in, (double)texel_bytes);
    if (texel_bytes > 16)
        return error_at(in.err, in.place, "a texel has at most 16 bytes, not %" PRId64,
                        texel_bytes);
    if (image->normalized_values && (scalar_is_float(image->type) || size > 2))
        return error_at(in.err, in.place,
                        "\"read: normalized\" is for 8- and 16-bit integers, not %s",
                        scalar_names[image->type]);
    if (image->filters && !is_float && !image->normalized_values)
        return error_at(
            in.err, in.place,
            "\"filter: linear\" needs f32, f16 or \"read: normalized\", and this holds %s",
            scalar_names[image->type]);
    if (!image->in_array && image->buffer_offset % 512)
        return error_at(
            in.err, in.place,
            "a texture in linear memory starts at a multiple of 512 bytes, not at %" PRId64,
            image->buffer_offset);
    if (image->in_array && image->rank == 1 && image->size[0] > 131072)
        return error_at(in.err, in.place,
                        "a CUDA array of one dimension holds at most 131072 texels, not %" PRId64,
                        image->size[0]);
    if (image->stride_bytes[0])
        return check_pitch(in);
    double bytes = (double)texel_bytes;
    for (int64_t axis = 0; axis < image->rank; axis++)
        bytes *= (double)image->size[axis];
    return check_reach(in, bytes);
}

static bool (*const checks[])(struct checking in) = {
    [OBJECT_TENSOR_MAP] = check_tensor_map,
    [OBJECT_TEXTURE] = check_image,
    [OBJECT_SURFACE] = check_image,
};

/* An array is a copy that is made before an execution and read back after it, so within one
 * execution neither side would see what is written to the other. */
static bool check_copy(struct checking in, const struct buffer_use *use,
                       const struct launch *launch) {
    bool is_surface = in.object->kind == OBJECT_SURFACE, has_steps = launch->order.count > 1;
    bool clashes =
        is_surface ? use->is_written || (has_steps && use->is_read) : has_steps && use->is_written;
    if (in.object->in_array && clashes)
        return error_at(
            in.err, in.place,
            "\"%s\" lies in a CUDA array here, which a pointer, copy or transfer of the same "
            "buffer would not reach; use two buffers, or a surface in every step that writes it",
            in.buffer->name);
    return true;
}

static bool check_surface_shapes(const struct packing *packing) {
    struct objects objects = packing->launch->objects;
    FOR_EACH (surface, objects)
        FOR_EACH (other, objects)
            if (surface->kind == OBJECT_SURFACE && other->in_array &&
                other->buffer == surface->buffer && !objects_share_array(surface, other))
                return error_at(
                    packing->err, &packing->object_places.items[other - objects.items],
                    "\"%s\" is also a surface of another size, type or offset; describe both alike",
                    packing->launch->buffers.items[other->buffer].name);
    return true;
}

bool object_rules_apply(const struct packing *packing, const int64_t *positions) {
    struct launch *launch = packing->launch;
    for (size_t i = 0; i < launch->objects.count; i++) {
        struct object *object = &launch->objects.items[i];
        const struct buffer_use *use = &packing->uses[object->buffer];
        object->buffer = positions[object->buffer];
        struct checking in = {.object = object,
                              .buffer = &launch->buffers.items[object->buffer],
                              .place = &packing->object_places.items[i],
                              .err = packing->err};
        double offset = (double)object->buffer_offset * (double)buffer_unit_bytes(in.buffer);
        object->type = object->type ? object->type : in.buffer->type;
        object->buffer_offset = 0;
        if (!check_reach(in, offset))
            return false;
        object->buffer_offset = (int64_t)offset;
        if (!checks[object->kind](in) || !check_copy(in, use, launch))
            return false;
    }
    return check_surface_shapes(packing);
}
