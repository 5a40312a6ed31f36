/* An element that differs, in words. */
#pragma once

#include "model/results.h"

/* "y[3]", or "out[3].index". */
const char *mismatch_place(struct arena *arena, const struct mismatch *mismatch);
/* "y[3] is 1, expected 2". */
const char *mismatch_text(struct arena *arena, const struct mismatch *mismatch);
