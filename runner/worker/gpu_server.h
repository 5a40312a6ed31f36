/* The GPU worker's main loop, which answers worker/requests.h until its channel closes. */
#pragma once

#include "worker/protocol.h"

void serve_gpu(struct arena *arena, struct beacon *beacon);
