#pragma once

#include "model/machine.h"

/* Looks the machine over, changing nothing. Fails when interrupted, or no worker can start. */
struct machine *survey_machine(struct arena *arena, struct error *err);
