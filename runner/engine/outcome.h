/* What a finished build means for its trials. */
#pragma once

#include "engine/state.h"

/* Settles the item as compiled, or as failed, and says whether it can run here. */
void outcome_of_build(struct run *run, struct item *item);
/* Gives the item its build's code figures, with the occupancy of its own launch. */
void outcome_of_code(struct run *run, struct item *item);
/* Binds the arguments of every item that launches, with or without a GPU. */
bool outcome_bind(struct run *run);
