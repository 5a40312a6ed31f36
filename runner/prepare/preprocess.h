/* Finding a source's translation unit. The compiler's own preprocessor does it, so that conditions,
 * search paths and includes through macros come out as they will in the build. */
#pragma once

#include "prepare/headers.h"
#include "prepare/translation_unit.h"

/* Adds the source at `path` to the empty `unit`, and returns a text to compile in its place, with a
 * prepared build's options and through `*overlay`. That compile fills in the rest of the unit. */
struct blob preprocess_setup(struct headers *headers, const char *path, struct blob source,
                             struct translation_unit *unit, struct overlay *overlay);
