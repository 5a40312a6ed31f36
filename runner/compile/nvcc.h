/* Compiling with nvcc, in a temporary folder that is gone afterwards. */
#pragma once

#include "compile/invocation.h"

/* "sm_75", ..., ascending. Fails when nvcc does not run. */
bool nvcc_archs(struct arena *arena, const struct compiler *nvcc, struct strings *archs,
                struct error *err);
/* The time is that of the whole nvcc process. The invocation's overlay is not used. */
struct invocation_result nvcc_run(struct arena *arena, const struct compiler *nvcc,
                                  const struct invocation *invocation);
/* The first place where preprocessed text defines one of these macros: `found` gets the place, and
 * the macro's name as its message. */
bool nvcc_find_definition(struct arena *arena, const char *preprocessed, struct pairs macros,
                          struct diagnostic *found);
