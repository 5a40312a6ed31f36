#pragma once

#include "model/machine.h"

/* `doctor`'s findings, for a terminal. */
const char *machine_text(struct arena *arena, const struct machine *machine);
