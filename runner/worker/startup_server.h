/* One fresh process that does what a small CUDA program does, with a clock around each phase. */
#pragma once

#include "worker/protocol.h"

void serve_startup(struct arena *arena, struct beacon *beacon);
