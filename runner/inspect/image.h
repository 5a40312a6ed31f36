/* What a cubin, PTX or fat binary holds. Nothing here starts another program, and any bytes are
 * safe to pass. */
#pragma once

#include "base/error.h"
#include "model/build.h"

/* Fills `signature` with the kernels (symbols, source names, parameters' sizes) and the variables
 * (symbols, names, sizes) of a cubin or of PTX. */
bool image_signature(struct arena *arena, struct blob image, struct signature *signature,
                     struct error *err);

/* As image_signature, for PTX built with -G, whose debug information adds parameters' names and
 * types, and variables' types. */
bool image_debug_signature(struct arena *arena, struct blob text, struct signature *signature,
                           struct error *err);

/* The code of these kernels of a cubin, together: counts add up, and registers, stack and shared
 * bytes are the largest. `ptxas_log` is the output of `ptxas -v`, for spills, or NULL. */
struct code *image_code(struct arena *arena, struct blob image, struct strings symbols,
                        const char *ptxas_log, struct error *err);

/* What a ready module is to one GPU. */
struct module_target {
    struct arch arch;  /* of the entry that the driver would pick, or else of the first */
    bool runs;         /* there is such an entry */
    struct blob cubin; /* that entry, when it is machine code */
};

/* Describes a ready module as a build without compile figures. `kernels` are symbols or source
 * names; none means the only kernel. A kernel that is not found sets `build->failure`; bytes that
 * are no module are an error. */
bool image_as_build(struct arena *arena, struct blob module, struct strings kernels,
                    int64_t capability, struct build *build, struct module_target *target,
                    struct error *err);
