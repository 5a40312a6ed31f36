/* Telling raw elements from files that hold their numbers in another form. */
#pragma once

#include "base/error.h"
#include "model/trial.h"

/* For a file that is not a .npy, whose first bytes are `head`. Fails when no buffer can take it as
 * raw elements. Text that some can take gets its `raw_use` and `loader`. */
bool data_format_check(struct arena *arena, struct blob head, struct data_file *file,
                       struct error *err);
/* Fails, with how to make a .npy of such text. `place` may be NULL. */
bool data_format_refuse_text(const struct data_file *file, const struct place *place,
                             struct error *err);
