/* The generated code as text. This is slow, so it is done only on request and after the timing. */
#pragma once

#include "engine/state.h"

/* Fills the results' listings. */
bool listings_add(struct run *run);
/* Writes each trial's PTX, cubin, SASS and log into the `keep` folder. */
bool listings_keep(struct run *run);
