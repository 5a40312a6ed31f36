/* Finding a source's translation unit. The compiler's own preprocessor does it, so that conditions,
 * search paths and includes through macros come out as they will in the build. */
#pragma once

#include "compile/job.h"
#include "compile/unit.h"

/* `pass` has the options of a prepared build. On failure, returns the compiler's log; else NULL. */
const char *survey_run(const struct job *job, struct pass pass, struct unit *unit);
