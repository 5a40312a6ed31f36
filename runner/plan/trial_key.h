/* Knowing a trial by what it does. */
#pragma once

#include "model/trial.h"

/* Equal for trials that would do the same, whatever their names, the order of their mappings, their
 * places in the file or the machine. Headers, compilers and "native" count as they are written. A
 * data file counts by its content once it is hashed, and by its name until then. */
const char *trial_key(struct arena *arena, const struct trial *trial);
/* Equal for buffers that are described alike. Only for comparing within one run. */
const char *trial_key_of_buffer(struct arena *arena, struct buffer_spec spec);
