/* The workers' own side: their main loops. Each returns when its channel closes. */
#pragma once

#include "worker/protocol.h"

/* False when `kind` is none, or this process was not started as a worker. */
bool serve(const char *kind);

void serve_compiler(struct arena *arena);
void serve_gpu(struct arena *arena, struct beacon *beacon);
void serve_startup(struct arena *arena, struct beacon *beacon);

/* `gpu`'s fault, as the main process gets it. */
struct failure *serve_failure(struct arena *arena, struct gpu *gpu, int64_t slot);
