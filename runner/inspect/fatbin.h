/* A fat binary holds cubins and PTX for several architectures, each perhaps compressed. */
#pragma once

#include "base/error.h"
#include "model/device.h"

struct fatbin_entry {
    struct arch arch;
    struct blob stored;
    uint64_t flags, bytes; /* `bytes` is its size once unpacked */
};

struct fatbin {
    LIST(struct fatbin_entry) entries; /* its cubins and PTX; at least one */
};

bool fatbin_is(struct blob bytes);
bool fatbin_read(struct arena *arena, struct blob bytes, struct fatbin *fatbin, struct error *err);
/* The newest cubin, or PTX, that a GPU of this capability can run; NULL when there is none. */
const struct fatbin_entry *fatbin_best(const struct fatbin *fatbin, int64_t capability,
                                       bool is_ptx);
/* A compressed entry takes the system's libzstd or liblz4. */
bool fatbin_unpack(struct arena *arena, const struct fatbin_entry *entry, struct blob *image,
                   struct error *err);
