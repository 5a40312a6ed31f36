#include "plan/object_reader.h"

#include <assert.h>
#include <inttypes.h>

#include "experiment/validate.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_1D_ARRAY_TEXELS = 131072 };

struct reading {
    struct scope *scope;
    const struct node *node;
    struct object *object;
};

static const struct node *given(struct reading in, const char *key) {
    const struct node *node = node_get(in.node, key);
    return node_present(node) ? node : NULL;
}

/* Leaves `*choice` alone when the key is absent. */
static bool read_choice(struct reading in, const char *key, const char *const *names,
                        int64_t *choice) {
    const struct node *node = given(in, key);
    if (node)
        *choice = node_choice(node, names);
    return !node || *choice >= 0 ||
           error_at(in.scope->err, &node->place, "\"%s\" should be one of %s, not \"%s\"", key,
                    text_join(in.scope->scratch, strings_of(names), ", "), node->text);
}

/* One of `names`, which start with "none"; or an expression, where 128 is "128B". */
static bool read_span(struct reading in, const char *key, const char *const *names,
                      int64_t *choice) {
    struct scope *scope = in.scope;
    const struct node *node = given(in, key);
    struct number number;
    if (node && node_choice(node, names) < 0 && scope_number(scope, node, &number)) {
        const char *name = arena_printf(scope->scratch, "%gB", number_to_double(number));
        *choice = number_to_double(number) == 0
                      ? 0
                      : node_choice(node_scalar(scope->scratch, name, node->place), names);
        if (*choice >= 0)
            return true;
    }
    return read_choice(in, key, names, choice);
}

/* Leaves `values` alone when the key is absent. */
static bool read_numbers(struct reading in, const char *key, int64_t count, int64_t least,
                         int64_t most, int64_t *values) {
    struct scope *scope = in.scope;
    const struct node *node = given(in, key);
    if (!node)
        return true;
    struct nodes items = node_items(scope->scratch, node);
    if ((int64_t)items.count != count)
        return error_at(scope->err, &node->place,
                        "with %" PRId64 " sizes, \"%s\" takes %" PRId64 " values, not %zu",
                        in.object->rank, key, count, items.count);
    const char *what = arena_printf(scope->scratch, "\"%s\"", key);
    for (size_t i = 0; i < items.count; i++)
        if (!scope_integer(scope, items.items[i], what, least, most, &values[i]))
            return false;
    return true;
}

/* `most` has the largest size for each rank. */
static bool read_size(struct reading in, size_t most_rank, const int64_t *most) {
    const struct node *node = given(in, "size");
    if (!node)
        return true;
    size_t rank = node_items(in.scope->scratch, node).count;
    if (rank < 1 || rank > most_rank)
        return error_at(in.scope->err, &node->place,
                        "\"size\" takes 1 to %zu values here, innermost first, not %zu", most_rank,
                        rank);
    in.object->rank = (int64_t)rank;
    return read_numbers(in, "size", in.object->rank, 1, most[rank - 1], in.object->size);
}

static bool read_map_type(struct reading in) {
    const struct node *type = given(in, "type");
    if (!type)
        return true;
    int rounding = node_choice(type, NAMES("f32", "f32_ftz", "tf32", "tf32_ftz"));
    in.object->rounding = rounding < 0 ? ROUNDING_NONE : rounding;
    in.object->type = rounding < 0 ? scalar_named(type->text) : SCALAR_F32;
    return in.object->type ||
           error_at(in.scope->err, &type->place,
                    "\"%s\" is not a buffer's type, tf32, f32_ftz or tf32_ftz", type->text);
}

static bool read_tensor_map(struct reading in) {
    static const int64_t most[MOST_RANK] = {1LL << 32, 1LL << 32, 1LL << 32, 1LL << 32, 1LL << 32};
    struct object *map = in.object;
    struct error *err = in.scope->err;
    if (!given(in, "size") || !given(in, "box"))
        return error_at(err, &in.node->place,
                        "a tensor map needs \"size\" and \"box\", each innermost first");
    for (int i = 0; i < MOST_RANK; i++)
        map->element_stride[i] = 1;
    map->has_strides = given(in, "stride") != NULL;
    if (!read_size(in, MOST_RANK, most) || !read_map_type(in) ||
        !read_numbers(in, "box", map->rank, 1, 256, map->box) ||
        !read_numbers(in, "stride", map->rank - 1, 0, (1LL << 40) - 1, map->stride_bytes) ||
        !read_numbers(in, "element_stride", map->rank, 1, 8, map->element_stride) ||
        !read_span(in, "interleave", NAMES("none", "16B", "32B"), &map->interleave) ||
        !read_span(in, "swizzle",
                   NAMES("none", "32B", "64B", "128B", "128B_atom_32B", "128B_atom_32B_flip_8B",
                         "128B_atom_64B"),
                   &map->swizzle) ||
        !read_span(in, "l2_promotion", NAMES("none", "64B", "128B", "256B"), &map->l2_promotion) ||
        !read_choice(in, "oob_fill", NAMES("zeros", "nan"), &map->oob_fill))
        return false;
    if (map->interleave && map->rank < 3)
        return error_at(err, &in.node->place, "\"interleave\" needs 3 dimensions or more");
    return map->interleave != INTERLEAVE_32B || map->swizzle == SWIZZLE_32B ||
           error_at(err, &in.node->place, "\"interleave: 32B\" needs \"swizzle: 32B\"");
}

static bool read_image(struct reading in) {
    static const int64_t most[] = {1 << 28, 131072, 16384};
    struct object *image = in.object;
    const struct node *type = given(in, "type"), *channels = given(in, "channels");
    image->type = type ? (enum scalar_type)node_choice(type, scalar_names) : SCALAR_UNKNOWN;
    image->channels = image->rank = image->in_array = 1;
    if (!read_size(in, COUNT_OF(most), most) ||
        (channels && !scope_integer(in.scope, channels, "\"channels\"", 1, 4, &image->channels)))
        return false;
    return image->channels != 3 ||
           error_at(in.scope->err, &in.node->place, "a texel has 1, 2 or 4 channels, not 3");
}

static bool read_pitch(struct reading in) {
    struct object *texture = in.object;
    const struct node *pitch = given(in, "pitch");
    if (pitch && (texture->rank != 2 || texture->in_array))
        return error_at(in.scope->err, &pitch->place,
                        "\"pitch\" is for a \"size\" of two dimensions, in linear memory");
    return !pitch ||
           scope_integer(in.scope, pitch, "\"pitch\"", 1, INT32_MAX, &texture->stride_bytes[0]);
}

static bool read_texture(struct reading in) {
    struct object *texture = in.object;
    struct error *err = in.scope->err;
    texture->edge = EDGE_CLAMP;
    texture->normalized_coordinates = node_is_true(given(in, "normalized"));
    if (!read_image(in) ||
        !read_choice(in, "filter", NAMES("point", "linear"), &texture->filters) ||
        !read_choice(in, "edge", NAMES(EDGE_NAMES), &texture->edge) ||
        !read_choice(in, "read", NAMES("element", "normalized"), &texture->normalized_values))
        return false;
    bool samples = texture->rank > 1 || texture->filters || given(in, "edge") ||
                   texture->normalized_coordinates;
    texture->in_array =
        !given(in, "pitch") && (samples || given(in, "filter") ||
                                (texture->size[0] && texture->size[0] <= MOST_1D_ARRAY_TEXELS));
    if (!read_choice(in, "memory", NAMES("linear", "array"), &texture->in_array) || !read_pitch(in))
        return false;
    if (samples && !texture->in_array && !given(in, "pitch"))
        return error_at(err, &in.node->place,
                        "without \"pitch\", a texture in linear memory has one dimension, and no "
                        "\"filter\", \"edge\" or \"normalized\"");
    /* The driver would clamp instead, and say nothing. */
    return texture->normalized_coordinates ||
           (texture->edge != EDGE_WRAP && texture->edge != EDGE_MIRROR) ||
           error_at(err, &in.node->place,
                    "\"wrap\" and \"mirror\" work only on coordinates from 0 to 1; add normalized: "
                    "true");
}

/* A row for each enum object_kind. Each form's first key names the buffer. */
static const struct object_reader {
    const struct form *form;
    bool (*read)(struct reading in);
} object_readers[] = {
    [OBJECT_TENSOR_MAP] = {.form = &tensor_map_form, .read = read_tensor_map},
    [OBJECT_TEXTURE] = {.form = &texture_form, .read = read_texture},
    [OBJECT_SURFACE] = {.form = &surface_form, .read = read_image},
};

static enum object_kind kind_of(const struct node *node, const struct node **source) {
    for (enum object_kind kind = OBJECT_TENSOR_MAP; kind < COUNT_OF(object_readers); kind++) {
        *source = node_get(node, object_readers[kind].form->keys[0].name);
        if (*source && (*source)->kind == NODE_SCALAR)
            return kind;
    }
    *source = NULL;
    return OBJECT_NONE;
}

const struct node *object_reader_source(const struct node *node) {
    const struct node *source = NULL;
    kind_of(node, &source);
    return source;
}

const struct object *object_read(struct scope *scope, const struct node *node) {
    const struct node *source = NULL;
    struct object *object = NEW(scope->arena, struct object);
    object->kind = kind_of(node, &source);
    assert(object->kind);
    const struct object_reader *reader = &object_readers[object->kind];
    bool ok = validate_tree(scope->scratch, reader->form, node, scope->err) &&
              reader->read((struct reading){.scope = scope, .node = node, .object = object});
    return ok ? object : NULL;
}
