/* Making an ordinary CUDA program, with its host code and host headers, fit for NVRTC. */
#pragma once

#include "compile/job.h"

/* Whether a failed compile's log shows something that preparing may cure. */
bool prepare_may_help(struct arena *arena, const char *log);
/* Changes the job's pass to one of the prepared source, and runs it. Sets the build's notes, and
 * the job's `advice`. */
struct pass_result prepare_and_run(struct job *job);
