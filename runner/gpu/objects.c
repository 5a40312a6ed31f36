#include "gpu/objects.h"

#include <assert.h>
#include <inttypes.h>

/* A type that the driver lacks travels as unsigned words, two of them for 64 bits in a texel. */
static const struct {
    int texel, map;
} formats[] = {
    [SCALAR_I8] = {.texel = CU_AD_FORMAT_SIGNED_INT8, .map = CU_TENSOR_MAP_DATA_TYPE_UINT8},
    [SCALAR_I16] = {.texel = CU_AD_FORMAT_SIGNED_INT16, .map = CU_TENSOR_MAP_DATA_TYPE_UINT16},
    [SCALAR_I32] = {.texel = CU_AD_FORMAT_SIGNED_INT32, .map = CU_TENSOR_MAP_DATA_TYPE_INT32},
    [SCALAR_I64] = {.texel = CU_AD_FORMAT_UNSIGNED_INT32, .map = CU_TENSOR_MAP_DATA_TYPE_INT64},
    [SCALAR_U8] = {.texel = CU_AD_FORMAT_UNSIGNED_INT8, .map = CU_TENSOR_MAP_DATA_TYPE_UINT8},
    [SCALAR_U16] = {.texel = CU_AD_FORMAT_UNSIGNED_INT16, .map = CU_TENSOR_MAP_DATA_TYPE_UINT16},
    [SCALAR_U32] = {.texel = CU_AD_FORMAT_UNSIGNED_INT32, .map = CU_TENSOR_MAP_DATA_TYPE_UINT32},
    [SCALAR_U64] = {.texel = CU_AD_FORMAT_UNSIGNED_INT32, .map = CU_TENSOR_MAP_DATA_TYPE_UINT64},
    [SCALAR_F16] = {.texel = CU_AD_FORMAT_HALF, .map = CU_TENSOR_MAP_DATA_TYPE_FLOAT16},
    [SCALAR_BF16] = {.texel = CU_AD_FORMAT_UNSIGNED_INT16, .map = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16},
    [SCALAR_F32] = {.texel = CU_AD_FORMAT_FLOAT, .map = CU_TENSOR_MAP_DATA_TYPE_FLOAT32},
    [SCALAR_F64] = {.texel = CU_AD_FORMAT_UNSIGNED_INT32, .map = CU_TENSOR_MAP_DATA_TYPE_FLOAT64},
    [SCALAR_E4M3] = {.texel = CU_AD_FORMAT_UNSIGNED_INT8, .map = CU_TENSOR_MAP_DATA_TYPE_UINT8},
    [SCALAR_E5M2] = {.texel = CU_AD_FORMAT_UNSIGNED_INT8, .map = CU_TENSOR_MAP_DATA_TYPE_UINT8},
};

static unsigned channels_of(const struct object *object) {
    return (unsigned)object->channels * (scalar_bytes(object->type) == 8 ? 2 : 1);
}

static bool open_tensor_map(struct arena *arena, struct gpu *gpu, struct ready_object *ready) {
    static const int rounded[] = {[ROUNDING_F32_FTZ] = CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ,
                                  [ROUNDING_TF32] = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
                                  [ROUNDING_TF32_FTZ] = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ};
    const struct object *map = ready->object;
    if (!gpu_require_hopper(gpu, "tensor maps", gpu->cu.cuTensorMapEncodeTiled != NULL))
        return false;
    uint64_t size[MOST_RANK] = {0}, stride[MOST_RANK] = {0};
    uint32_t box[MOST_RANK] = {0}, step[MOST_RANK] = {0};
    for (int64_t axis = 0; axis < map->rank; axis++) {
        size[axis] = (uint64_t)map->size[axis];
        stride[axis] = axis + 1 < map->rank ? (uint64_t)map->stride_bytes[axis] : 0;
        box[axis] = (uint32_t)map->box[axis];
        step[axis] = (uint32_t)map->element_stride[axis];
    }
    char *room = arena_alloc(arena, 2, TENSOR_MAP_BYTES);
    char *aligned = room + TENSOR_MAP_BYTES - (uintptr_t)room % TENSOR_MAP_BYTES;
    void *start = (void *)ready->address; /* NOLINT(performance-no-int-to-ptr) */
    ready->value = (struct blob){.data = aligned, .size = TENSOR_MAP_BYTES};
    return CU(gpu, cuTensorMapEncodeTiled, aligned,
              map->rounding ? rounded[map->rounding] : formats[map->type].map, (uint32_t)map->rank,
              start, size, stride, box, step, (int)map->interleave, (int)map->swizzle,
              (int)map->l2_promotion, (int)map->oob_fill);
}

static CUDA_RESOURCE_DESC resource_of(const struct ready_object *ready) {
    const struct object *object = ready->object;
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = ready->array       ? CU_RESOURCE_TYPE_ARRAY
                       : object->rank > 1 ? CU_RESOURCE_TYPE_PITCH2D
                                          : CU_RESOURCE_TYPE_LINEAR;
    if (ready->array)
        resource.res.hArray = ready->array;
    else if (object->rank > 1)
        resource.res.pitched = (pitched_resource){.devPtr = ready->address,
                                                  .format = formats[object->type].texel,
                                                  .numChannels = channels_of(object),
                                                  .width = (size_t)object->size[0],
                                                  .height = (size_t)object->size[1],
                                                  .pitchInBytes = (size_t)object->stride_bytes[0]};
    else
        resource.res.linear = (linear_resource){.devPtr = ready->address,
                                                .format = formats[object->type].texel,
                                                .numChannels = channels_of(object),
                                                .sizeInBytes = object_row_bytes(object)};
    return resource;
}

static void keep_handle(struct arena *arena, struct ready_object *ready) {
    ready->value = (struct blob){.data = arena_copy(arena, &ready->handle, sizeof ready->handle),
                                 .size = sizeof ready->handle};
}

static bool open_texture(struct arena *arena, struct gpu *gpu, struct ready_object *ready) {
    const struct object *object = ready->object;
    CUDA_RESOURCE_DESC resource = resource_of(ready);
    int edge = (int)object->edge;
    bool as_float =
        object->type == SCALAR_F32 || object->type == SCALAR_F16 || object->normalized_values;
    CUDA_TEXTURE_DESC texture = {
        .addressMode = {edge, edge, edge},
        .filterMode = (int)object->filters,
        .flags = (as_float ? 0U : TRSF_READ_AS_INTEGER) |
                 (object->normalized_coordinates ? TRSF_NORMALIZED_COORDINATES : 0U)};
    if (!CU(gpu, cuTexObjectCreate, &ready->handle, &resource, &texture, NULL))
        return false;
    keep_handle(arena, ready);
    return true;
}

static bool open_surface(struct arena *arena, struct gpu *gpu, struct ready_object *ready) {
    CUDA_RESOURCE_DESC resource = resource_of(ready);
    if (!CU(gpu, cuSurfObjectCreate, &ready->handle, &resource))
        return false;
    keep_handle(arena, ready);
    return true;
}

static void close_texture(struct gpu *gpu, const struct ready_object *ready) {
    gpu->cu.cuTexObjectDestroy(ready->handle);
}

static void close_surface(struct gpu *gpu, const struct ready_object *ready) {
    gpu->cu.cuSurfObjectDestroy(ready->handle);
}

/* A row for each enum object_kind. */
static const struct object_maker {
    const char *noun;
    bool (*open)(struct arena *arena, struct gpu *gpu,
                 struct ready_object *ready); /* sets `value` */
    void (*close)(struct gpu *gpu, const struct ready_object *ready);
} object_makers[] = {
    [OBJECT_TENSOR_MAP] = {.noun = "tensor map", .open = open_tensor_map},
    [OBJECT_TEXTURE] = {.noun = "texture", .open = open_texture, .close = close_texture},
    [OBJECT_SURFACE] = {.noun = "surface", .open = open_surface, .close = close_surface},
};

static bool find_array(const struct ready_objects *all, struct objects objects,
                       struct ready_object *ready) {
    const struct object *object = ready->object;
    FOR_EACH (earlier, *all)
        if (earlier->array && objects_share_array(earlier->object, object)) {
            ready->array = earlier->array;
            return true;
        }
    FOR_EACH (other, objects)
        ready->is_written |= other->kind == OBJECT_SURFACE && objects_share_array(other, object);
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = (size_t)object->size[0],
                                     .Height = (size_t)object->size[1],
                                     .Depth = (size_t)object->size[2],
                                     .Format = formats[object->type].texel,
                                     .NumChannels = channels_of(object),
                                     .Flags = ready->is_written ? ARRAY3D_SURFACE_LDST : 0};
    ready->owns_array = CU(all->gpu, cuArray3DCreate_v2, &ready->array, &shape);
    return ready->owns_array;
}

static bool explain(struct arena *arena, struct gpu *gpu, const struct object *object) {
    struct text sizes = {.arena = arena};
    for (int64_t axis = 0; axis < object->rank; axis++)
        text_printf(&sizes, "%s%" PRId64, axis ? "x" : "", object->size[axis]);
    return gpu_fail(
        gpu, gpu->fault.result == CUDA_ERROR_OUT_OF_MEMORY ? STATUS_SKIPPED : gpu->fault.status,
        "making a %s of %s %s: %s", object_makers[object->kind].noun, text_string(&sizes),
        scalar_names[object->type], gpu->fault.error.message);
}

bool objects_open(struct arena *arena, struct gpu *gpu, struct objects objects,
                  const CUdeviceptr *addresses, struct ready_objects *ready) {
    *ready = (struct ready_objects){.gpu = gpu};
    FOR_EACH (object, objects) {
        assert(object->kind && object->kind < COUNT_OF(object_makers));
        struct ready_object *made = LIST_PUSH(arena, *ready);
        made->object = object;
        made->address = addresses[object->buffer] + (uint64_t)object->buffer_offset;
        if ((object->in_array && !find_array(ready, objects, made)) ||
            !object_makers[object->kind].open(arena, gpu, made))
            return explain(arena, gpu, object);
    }
    return true;
}

bool objects_place(const struct ready_objects *ready, const struct handle *handle, char *argument) {
    struct ready_object *object = &ready->items[handle->object];
    if (!handle->by_pointer) {
        memcpy(argument + handle->at, object->value.data, object->value.size);
        return true;
    }
    if (!object->on_device &&
        !CU(ready->gpu, cuMemAlloc_v2, &object->on_device, object->value.size))
        return false;
    memcpy(argument + handle->at, &object->on_device, sizeof object->on_device);
    return true;
}

static bool copy_array(struct gpu *gpu, const struct ready_object *ready, bool to_array) {
    const struct object *object = ready->object;
    CUDA_MEMCPY3D copy = {.WidthInBytes = object_row_bytes(object),
                          .Height = object->rank > 1 ? (size_t)object->size[1] : 1,
                          .Depth = object->rank > 2 ? (size_t)object->size[2] : 1};
    copy.srcMemoryType = to_array ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY;
    copy.dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    *(to_array ? &copy.srcDevice : &copy.dstDevice) = ready->address;
    *(to_array ? &copy.srcPitch : &copy.dstPitch) = copy.WidthInBytes;
    *(to_array ? &copy.srcHeight : &copy.dstHeight) = copy.Height;
    *(to_array ? &copy.dstArray : &copy.srcArray) = ready->array;
    return CU(gpu, cuMemcpy3DAsync_v2, &copy, gpu->stream);
}

bool objects_load(const struct ready_objects *ready, bool all) {
    struct gpu *gpu = ready->gpu;
    FOR_EACH (each, *ready) {
        if (each->owns_array && (all || each->is_written) && !copy_array(gpu, each, true))
            return false;
        if (each->on_device && !CU(gpu, cuMemcpyHtoDAsync_v2, each->on_device, each->value.data,
                                   each->value.size, gpu->stream))
            return false;
    }
    return true;
}

bool objects_store(const struct ready_objects *ready) {
    FOR_EACH (each, *ready)
        if (each->owns_array && each->is_written && !copy_array(ready->gpu, each, false))
            return false;
    return true;
}

void objects_close(struct ready_objects *ready) {
    FOR_EACH (each, *ready)
        if (each->value.size && object_makers[each->object->kind].close)
            object_makers[each->object->kind].close(ready->gpu, each);
    FOR_EACH (each, *ready) {
        if (each->owns_array)
            ready->gpu->cu.cuArrayDestroy(each->array);
        if (each->on_device)
            ready->gpu->cu.cuMemFree_v2(each->on_device);
    }
    *ready = (struct ready_objects){0};
}
