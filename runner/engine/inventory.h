#pragma once

#include "model/machine.h"

/* Looks the machine over, changing nothing. Fails when interrupted, or no worker can start. */
struct machine *inventory_take(struct arena *arena, struct error *err);
