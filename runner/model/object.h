/* An argument that the driver makes over a buffer: a tensor map, a texture or a surface. */
#pragma once

#include "model/scalar.h"

enum object_kind { OBJECT_NONE, OBJECT_TENSOR_MAP, OBJECT_TEXTURE, OBJECT_SURFACE };
enum { TENSOR_MAP_BYTES = 128, MOST_RANK = 5 };

/* These are numbered as the driver numbers them. */
enum edge { EDGE_WRAP, EDGE_CLAMP, EDGE_MIRROR, EDGE_BORDER };
#define EDGE_NAMES "wrap", "clamp", "mirror", "border"
enum { INTERLEAVE_32B = 2, SWIZZLE_32B = 1, SWIZZLE_128B = 3 };

/* How a tensor map treats f32 elements. */
enum rounding { ROUNDING_NONE, ROUNDING_F32_FTZ, ROUNDING_TF32, ROUNDING_TF32_FTZ };

/* It has no padding, since it is compared and hashed as bytes. */
struct object {
    enum object_kind kind;
    enum scalar_type type;
    int64_t buffer, buffer_offset; /* as in struct pointer */
    int64_t rank, size[MOST_RANK]; /* innermost first */

    /* A tensor map's. The choices are the driver's numbers. */
    int64_t stride_bytes[MOST_RANK - 1], box[MOST_RANK], element_stride[MOST_RANK];
    int64_t has_strides, rounding, interleave, swizzle, l2_promotion, oob_fill;

    /* A texture's or a surface's. */
    int64_t channels, filters, edge, normalized_coordinates, normalized_values;
    int64_t in_array; /* it uses a copy of the buffer in a CUDA array */
    /* One of two dimensions that does not has its pitch in `stride_bytes`. */
};

struct objects {
    LIST_FIELDS(struct object);
};

/* Of a texture or a surface, without any padding. */
static inline size_t object_row_bytes(const struct object *object) {
    return (size_t)(object->size[0] * object->channels) * scalar_bytes(object->type);
}

/* Whether the two use one CUDA array. */
static inline bool objects_share_array(const struct object *a, const struct object *b) {
    return a->in_array && b->in_array && a->buffer == b->buffer &&
           a->buffer_offset == b->buffer_offset && a->type == b->type &&
           a->channels == b->channels && a->rank == b->rank &&
           memcmp(a->size, b->size, sizeof a->size) == 0;
}
