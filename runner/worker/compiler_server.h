/* A compiler worker's main loop, which builds until its channel closes. */
#pragma once

#include "base/arena.h"

void serve_compiler(struct arena *arena);
