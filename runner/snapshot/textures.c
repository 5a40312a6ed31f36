#include "snapshot/textures.h"

static struct arena *arena;
static LIST(struct texture) all;

static unsigned long long current_context(void) {
    unsigned long long id = 0;
    cu.cuCtxGetId(NULL, &id);
    return id;
}

static void describe_texel(struct saved_object *saved, int format, unsigned channels) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: saved->object.type = SCALAR_U8; break;
    case CU_AD_FORMAT_UNSIGNED_INT16: saved->object.type = SCALAR_U16; break;
    case CU_AD_FORMAT_UNSIGNED_INT32: saved->object.type = SCALAR_U32; break;
    case CU_AD_FORMAT_SIGNED_INT8: saved->object.type = SCALAR_I8; break;
    case CU_AD_FORMAT_SIGNED_INT16: saved->object.type = SCALAR_I16; break;
    case CU_AD_FORMAT_SIGNED_INT32: saved->object.type = SCALAR_I32; break;
    case CU_AD_FORMAT_HALF: saved->object.type = SCALAR_F16; break;
    case CU_AD_FORMAT_FLOAT: saved->object.type = SCALAR_F32; break;
    default: saved->obstacle = "with packed or compressed texels";
    }
    saved->object.channels = channels;
}

static void describe_size(struct object *object, size_t width, size_t height, size_t depth) {
    object->size[0] = (int64_t)width;
    object->size[1] = (int64_t)height;
    object->size[2] = (int64_t)depth;
    object->rank = depth ? 3 : height ? 2 : 1;
}

static void describe_array(struct texture *texture, CUarray array) {
    struct saved_object *saved = &texture->saved;
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    texture->array = array;
    saved->object.in_array = true;
    cu.cuArray3DGetDescriptor_v2(&shape, array);
    describe_texel(saved, shape.Format, shape.NumChannels);
    describe_size(&saved->object, shape.Width, shape.Height, shape.Depth);
    if (shape.Flags & ~(unsigned)(ARRAY3D_SURFACE_LDST | ARRAY3D_TEXTURE_GATHER))
        saved->obstacle = "with layers, faces or sparse memory";
}

static void describe_resource(struct texture *texture, const CUDA_RESOURCE_DESC *resource) {
    struct saved_object *saved = &texture->saved;
    const linear_resource *linear = &resource->res.linear;
    const pitched_resource *pitched = &resource->res.pitched;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY: describe_array(texture, resource->res.hArray); break;
    case CU_RESOURCE_TYPE_LINEAR:
        saved->address = (int64_t)linear->devPtr;
        describe_texel(saved, linear->format, linear->numChannels);
        if (!saved->obstacle)
            describe_size(
                &saved->object,
                linear->sizeInBytes / scalar_bytes(saved->object.type) / linear->numChannels, 0, 0);
        break;
    case CU_RESOURCE_TYPE_PITCH2D:
        saved->address = (int64_t)pitched->devPtr;
        saved->object.stride_bytes[0] = (int64_t)pitched->pitchInBytes;
        describe_texel(saved, pitched->format, pitched->numChannels);
        describe_size(&saved->object, pitched->width, pitched->height, 0);
        break;
    default: saved->obstacle = "with mipmaps";
    }
}

/* The driver wraps and mirrors only coordinates from 0 to 1, and clamps others. */
static int64_t edge_of(const CUDA_TEXTURE_DESC *sampling, int64_t axis) {
    int edge = sampling->addressMode[axis];
    return sampling->flags & TRSF_NORMALIZED_COORDINATES || edge == EDGE_BORDER ? edge : EDGE_CLAMP;
}

static void describe_sampling(struct saved_object *saved, const CUDA_TEXTURE_DESC *sampling) {
    struct object *object = &saved->object;
    object->normalized_values = !(sampling->flags & TRSF_READ_AS_INTEGER) &&
                                !scalar_is_float(object->type) && scalar_bytes(object->type) <= 2;
    if (sampling->flags & TRSF_SRGB)
        saved->obstacle = "with sRGB conversion";
    object->edge = EDGE_CLAMP;
    if (!object->in_array && object->rank == 1) /* is only fetched from */
        return;
    object->filters = sampling->filterMode;
    object->normalized_coordinates = (sampling->flags & TRSF_NORMALIZED_COORDINATES) != 0;
    object->edge = edge_of(sampling, 0);
    for (int64_t axis = 1; axis < object->rank; axis++)
        if (edge_of(sampling, axis) != object->edge)
            saved->obstacle = "with edges that differ between its axes";
    for (size_t i = 0; object->edge == EDGE_BORDER && i < COUNT_OF(sampling->borderColor); i++)
        if (sampling->borderColor[i] != 0)
            saved->obstacle = "with a border colour";
}

void textures_add(uint64_t handle, const CUDA_RESOURCE_DESC *resource,
                  const CUDA_TEXTURE_DESC *sampling, bool has_view) {
    struct texture texture = {.saved = {.handle = (int64_t)handle,
                                        .object.kind = sampling ? OBJECT_TEXTURE : OBJECT_SURFACE},
                              .context = current_context()};
    describe_resource(&texture, resource);
    if (sampling && !texture.saved.obstacle)
        describe_sampling(&texture.saved, sampling);
    if (has_view)
        texture.saved.obstacle = "with a resource view";
    textures_remove(texture.saved.object.kind, handle);
    arena = arena ? arena : arena_create();
    LIST_ADD(arena, all, texture);
}

const struct texture *textures_find(enum object_kind kind, uint64_t handle) {
    FOR_EACH (texture, all)
        if (texture->saved.handle == (int64_t)handle && texture->saved.object.kind == kind &&
            texture->context == current_context())
            return texture;
    return NULL;
}

void textures_remove(enum object_kind kind, uint64_t handle) {
    const struct texture *found = textures_find(kind, handle);
    if (found)
        all.items[found - all.items] = all.items[--all.count];
}

void textures_remove_over(CUarray array) {
    size_t kept = 0;
    FOR_EACH (texture, all)
        if (!texture->array || (array && texture->array != array))
            all.items[kept++] = *texture;
    all.count = kept;
}

bool textures_were_made(void) {
    return arena != NULL;
}

static CUDA_MEMCPY3D copy_of(const struct texture *texture) {
    const struct object *object = &texture->saved.object;
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .srcArray = texture->array,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .WidthInBytes = object_row_bytes(object),
                           .Height = object->rank > 1 ? (size_t)object->size[1] : 1,
                           .Depth = object->rank > 2 ? (size_t)object->size[2] : 1};
}

size_t textures_bytes(const struct texture *texture) {
    CUDA_MEMCPY3D copy = copy_of(texture);
    return copy.WidthInBytes * copy.Height * copy.Depth;
}

bool textures_read_array(const struct texture *texture, void *out) {
    CUDA_MEMCPY3D copy = copy_of(texture);
    copy.dstHost = out;
    copy.dstPitch = copy.WidthInBytes;
    copy.dstHeight = copy.Height;
    return cu.cuMemcpy3D_v2(&copy) == CUDA_SUCCESS;
}
