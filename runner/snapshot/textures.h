/* The program's live textures and surfaces, in the terms of an experiment. The caller holds the
 * gate. */
#pragma once

#include "snapshot/program_driver.h"
#include "snapshot/record.h"

struct texture {
    struct saved_object saved;
    CUarray array; /* or NULL */
    unsigned long long context;
};

/* `sampling` is NULL for a surface. */
void textures_add(uint64_t handle, const CUDA_RESOURCE_DESC *resource,
                  const CUDA_TEXTURE_DESC *sampling, bool has_view);
void textures_remove(enum object_kind kind, uint64_t handle);
/* Forgets those over this array; or for NULL, over any. */
void textures_remove_over(CUarray array);
bool textures_were_made(void);

/* Among those of the current context; or NULL. */
const struct texture *textures_find(enum object_kind kind, uint64_t handle);
/* Of its texels. */
size_t textures_bytes(const struct texture *texture);
/* Copies its array, with no gaps between the rows. */
bool textures_read_array(const struct texture *texture, void *out);
