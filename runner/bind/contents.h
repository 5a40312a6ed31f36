/* A buffer's initial elements, made on the host. The GPU makes patterns faster by itself. */
#pragma once

#include "model/launch.h"

/* Writes elements [first, first + count) to `out`. Fails, naming the fill's place, for a value
 * that does not fit the buffer's type. */
bool contents_generate(const struct buffer *buffer, int64_t first, size_t count, void *out,
                       struct error *err);
