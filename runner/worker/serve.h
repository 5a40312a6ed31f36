/* The workers' own side: their main loops. Each returns when its channel closes. */
#pragma once

#include "worker/protocol.h"

/* False when `kind` is none, or this process was not started as a worker. */
bool serve(const char *kind);
