/* Compiling. This loads NVRTC or runs nvcc, either of which may crash or hang, so it belongs in a
 * worker process; one process opens one compiler. */
#pragma once

#include "compile/compilers.h"
#include "model/build.h"

struct toolchain;

/* Loads the compiler and compiles nothing. The toolchain lives in `arena`. */
struct toolchain *toolchain_open(struct arena *arena, const struct compiler *compiler,
                                 struct error *err);
/* Pays the one-off costs of a process's first compile. */
void toolchain_warm_up(struct toolchain *toolchain);
/* The architectures that it can build for, ascending: "sm_75", ... */
struct strings toolchain_archs(struct arena *arena, struct toolchain *toolchain);
/* Fills all of `build` but `figures.jobs`. A compile that fails sets `build->failure`. */
void toolchain_build(struct arena *arena, struct toolchain *toolchain,
                     const struct build_request *request, struct build *build);
