/* A buffer's initial elements, made on the host. The GPU makes patterns faster by itself. */
#pragma once

#include "model/launch.h"

/* Writes elements [first, first + count) to `out`. Fails, naming the fill's place, for a value
 * that does not fit the buffer's type. */
bool contents_generate(const struct buffer *buffer, int64_t first, size_t count, void *out,
                       struct error *err);
/* Likewise for one field of items [first, first + count). A pointer is left as bytes into its
 * target, here and above, for buffer_relocate. */
bool contents_of_field(const struct field_fill *field, int64_t first, size_t count, void *out,
                       struct error *err);
