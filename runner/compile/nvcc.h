/* Compiling with nvcc, in a temporary folder that is gone afterwards. */
#pragma once

#include "compile/diagnostics.h"
#include "compile/pass.h"

/* "sm_75", ..., ascending. Fails when nvcc does not run. */
bool nvcc_archs(struct arena *arena, const struct compiler *nvcc, struct strings *archs,
                struct error *err);
/* The time is that of the whole nvcc process. The pass's overlay is not used. */
struct pass_result nvcc_run(struct arena *arena, const struct compiler *nvcc,
                            const struct pass *pass);
/* The first place where preprocessed text defines one of these macros: `found` gets the place, and
 * the macro's name as its message. */
bool nvcc_find_definition(struct arena *arena, const char *preprocessed, struct pairs macros,
                          struct diagnostic *found);
