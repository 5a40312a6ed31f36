/* Whether the macros that a user sets take effect. */
#pragma once

#include "compile/job.h"

/* The request's defines and its -D options. A function-like macro's name has no parameters. */
struct pairs defines_all(struct arena *arena, const struct build_request *request);
/* After a compile: a failure when the source defines one of them again, which would win; or NULL.
 */
const char *defines_redefined(const struct job *job);
/* NVRTC's built-in header uses names as plain as T. When `log` shows that a define broke it,
 * changes the job's pass to define its macros after that header, and returns true. */
bool defines_postpone(struct job *job, const char *log);
/* After a compile: those that nothing mentions. */
struct strings defines_unused(const struct job *job);
