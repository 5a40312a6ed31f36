/* A launch's tensor maps, textures and surfaces, as the driver has made them. */
#pragma once

#include "gpu/gpu.h"

struct ready_object {
    const struct object *object;
    CUdeviceptr address; /* of its first element, in its buffer */
    CUarray array;       /* a copy of those elements; the first object to use it owns it */
    bool owns_array, is_written;
    unsigned long long handle;
    struct blob value;     /* what a kernel takes */
    CUdeviceptr on_device; /* a copy of `value`, if a kernel takes a pointer to it */
};

struct ready_objects {
    struct gpu *gpu;
    LIST_FIELDS(struct ready_object);
};

/* `addresses` has one for each of the launch's buffers. The caller closes them, even on failure. */
bool objects_open(struct arena *arena, struct gpu *gpu, struct objects objects,
                  const CUdeviceptr *addresses, struct ready_objects *ready);
/* Writes an object, or a pointer to it, into an argument's bytes. */
bool objects_place(const struct ready_objects *ready, const struct handle *handle, char *argument);
/* Queues copies from the buffers to what kernels can have changed; with `all`, to textures too. */
bool objects_load(const struct ready_objects *ready, bool all);
/* Queues copies from the surfaces back to their buffers. */
bool objects_store(const struct ready_objects *ready);
void objects_close(struct ready_objects *ready);
