/* Saying why a kernel was not found. */
#pragma once

#include "compile/diagnostics.h"
#include "compile/job.h"

/* The failure for a compile whose first error, `error`, lies in a kernel's name. */
const char *kernels_explain_name(const struct job *job, const struct diagnostic *error);
/* For a build that names no kernel: a failure unless the source has exactly one; else NULL. */
const char *kernels_explain_count(const struct job *job, const struct signature *signature);
