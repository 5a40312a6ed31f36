#pragma once

#include "compile/compilers.h"
#include "model/build.h"

/* Equal for requests that must give equal builds, as long as no header changes. */
const char *build_key(struct arena *arena, const struct compiler *compiler,
                      const struct build_request *request);
