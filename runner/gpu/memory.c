#include "gpu/memory.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "bind/contents.h"

enum { CHUNK_ELEMENTS = 1 << 20, ALIGNMENT = 512 };

static size_t extent_of(const struct buffer *buffer) {
    return (buffer_bytes(buffer) + 2 * GUARD_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

size_t memory_needed(const struct buffer *buffer) {
    return 2 * extent_of(buffer);
}

void memory_sweep(struct memory *memory) {
    for (struct region **link = &memory->regions; *link;) {
        struct region *region = *link;
        if (region->users) {
            link = &region->next;
            continue;
        }
        *link = region->next;
        memory->kit->gpu->cu.cuMemFree_v2(region->live);
        free(region);
    }
}

bool memory_allocate(struct memory *memory, size_t bytes, CUdeviceptr *address) {
    struct gpu *gpu = memory->kit->gpu;
    if (gpu->cu.cuMemAlloc_v2(address, bytes) == CUDA_SUCCESS)
        return true;
    memory_sweep(memory);
    if (CU(gpu, cuMemAlloc_v2, address, bytes))
        return true;
    return gpu->fault.result == CUDA_ERROR_OUT_OF_MEMORY &&
           gpu_fail(gpu, STATUS_SKIPPED, "the GPU has no room for another %zu bytes", bytes);
}

static bool upload(struct gpu *gpu, const struct buffer *buffer, CUdeviceptr data) {
    size_t size = scalar_bytes(buffer->type);
    struct arena *arena = arena_create();
    void *chunk = arena_alloc(arena, CHUNK_ELEMENTS, size);
    bool ok = true;
    for (int64_t first = 0; ok && first < buffer->count; first += CHUNK_ELEMENTS) {
        size_t count = (size_t)(buffer->count - first < CHUNK_ELEMENTS ? buffer->count - first
                                                                       : CHUNK_ELEMENTS);
        gpu->fault.bad_input = !contents_generate(buffer, first, count, chunk, &gpu->fault.error);
        ok = !gpu->fault.bad_input &&
             CU(gpu, cuMemcpyHtoDAsync_v2, data + (uint64_t)first * size, chunk, count * size,
                gpu->stream) &&
             gpu_wait(gpu);
    }
    arena_destroy(arena);
    return ok;
}

/* Guards hold ordinary values that differ from buffer to buffer, so that copying or adding one
 * buffer's guard to another's changes it. */
static bool fill(struct kit *kit, const struct region *region, const struct buffer *buffer) {
    size_t size = scalar_bytes(buffer->type), end = GUARD_BYTES + buffer_bytes(buffer);
    struct pattern guard = {scalar_is_float(buffer->type) ? PATTERN_REALS : PATTERN_INTEGERS,
                            buffer->type,
                            ~hash_string(buffer->name),
                            .first = 2,
                            .span = size == 1 ? 120 : 30000,
                            .low = 2,
                            .high = 4};
    CUdeviceptr data = region->initial + GUARD_BYTES;
    return kit_fill(kit, region->initial, GUARD_BYTES / size, guard) &&
           kit_fill(kit, region->initial + end, (region->extent - end) / size, guard) &&
           (buffer->contents.kind == CONTENTS_PATTERN
                ? kit_fill(kit, data, (uint64_t)buffer->count, buffer->contents.pattern)
                : upload(kit->gpu, buffer, data));
}

struct region *memory_acquire(struct memory *memory, const struct buffer *buffer) {
    struct region made = {.extent = extent_of(buffer), .dirty = true};
    struct arena *arena = arena_create();
    snprintf(made.key, sizeof made.key, "%s", buffer_key(arena, buffer));
    arena_destroy(arena);
    struct region *region = memory->regions;
    while (region && !text_equal(region->key, made.key))
        region = region->next;
    if (!region) {
        if (!memory_allocate(memory, memory_needed(buffer), &made.live))
            return NULL;
        made.initial = made.live + made.extent;
        made.next = memory->regions;
        region = fill(memory->kit, &made, buffer) ? malloc(sizeof made) : NULL;
        if (!region) {
            memory->kit->gpu->cu.cuMemFree_v2(made.live);
            return NULL;
        }
        *region = made;
        memory->regions = region;
    }
    region->users++;
    return region;
}

void memory_release(struct region *region) {
    if (region)
        region->users--;
}

bool memory_restore(struct memory *memory, struct region *region) {
    bool dirty = region->dirty;
    region->dirty = false;
    return !dirty || kit_copy(memory->kit, region->live, region->initial, region->extent);
}

/* The first or last byte of a word that differs, as an offset into the region. */
static bool differing_byte(struct kit *kit, const struct region *region, uint64_t word, bool last,
                           size_t *offset) {
    char live[KIT_WORD_BYTES], initial[KIT_WORD_BYTES];
    size_t start = word * KIT_WORD_BYTES, at = last ? KIT_WORD_BYTES - 1 : 0;
    if (!kit_fetch(kit, live, region->live + start, sizeof live) ||
        !kit_fetch(kit, initial, region->initial + start, sizeof initial))
        return false;
    for (int tried = 1; tried < KIT_WORD_BYTES && live[at] == initial[at]; tried++)
        at = last ? at - 1 : at + 1;
    *offset = start + at;
    return true;
}

bool memory_inspect(struct memory *memory, const struct region *region, const struct buffer *buffer,
                    struct change *change) {
    size_t size = scalar_bytes(buffer->type), end = GUARD_BYTES + buffer_bytes(buffer), offset;
    struct tally found;
    if (!kit_differ(memory->kit, region->live, region->initial, region->extent, &found))
        return false;
    *change = (struct change){found.mismatches != 0};
    if (change->changed && found.first * KIT_WORD_BYTES < GUARD_BYTES) {
        if (!differing_byte(memory->kit, region, found.first, false, &offset))
            return false;
        change->before = (int64_t)((GUARD_BYTES - 1 - offset) / size + 1);
    }
    if (change->changed && (found.last + 1) * KIT_WORD_BYTES > end) {
        if (!differing_byte(memory->kit, region, found.last, true, &offset))
            return false;
        change->after = offset < end ? 0 : (int64_t)((offset - end) / size + 1);
    }
    return true;
}
