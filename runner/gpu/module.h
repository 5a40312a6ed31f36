/* Loading images, and what the driver makes of PTX. */
#pragma once

#include "gpu/host_code.h"

/* An image, and the kernels that are wanted of it. */
struct program {
    struct blob image; /* with a NUL after it */
    enum image_kind kind;
    struct strings symbols;
    bool jit; /* the driver has to compile it */
};

extern const struct layout program_layout;

struct module {
    CUmodule handle;
    CUfunction *functions;  /* for each symbol */
    struct host_code *host; /* in place of those two, for a host library */
    double load_ns, lookup_ns;
};

/* `functions` and `host` live in `arena`. */
bool module_open(struct arena *arena, struct gpu *gpu, const struct program *program,
                 struct module *module);
void module_close(struct gpu *gpu, struct module *module);
/* The loading mode that is in force. */
enum loading module_loading(const struct gpu *gpu);

/* Has the driver compile something, so that no timed load pays for starting its compiler. */
bool module_warm_compiler(struct gpu *gpu);
/* The driver's own machine code for PTX, or for a fat binary's PTX, and what its ptxas said. Only
 * for a process whose JIT cache is private and empty. The cubin is empty if none is found there. */
bool module_compile(struct arena *arena, struct gpu *gpu, const struct program *program,
                    bool line_info, struct blob *cubin, const char **log);
