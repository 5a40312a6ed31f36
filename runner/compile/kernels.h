/* Kernels that the compiler does not find by name, and why. */
#pragma once

#include "compile/diagnostics.h"
#include "compile/job.h"

/* A name may be clear in the module and not in C++: it lacks its namespace, or a prototype or a
 * host function shares it. When `result` failed for such names, compiles again without them. */
void kernels_retry_by_symbol(struct job *job, struct pass_result *result);
/* The failure for a compile whose first error, `error`, lies in a kernel's name. */
const char *kernels_explain_name(const struct job *job, const struct diagnostic *error);
/* For a build that names no kernel: a failure unless the source has exactly one; else NULL. */
const char *kernels_explain_count(const struct job *job, const struct signature *signature);
