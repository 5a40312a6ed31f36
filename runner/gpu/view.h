/* A buffer's elements by their own types: the whole of it, or each field of its structs. */
#pragma once

#include "gpu/tally.h"
#include "model/launch.h"

/* How many parts it has, which is 1 unless it holds mixed structs. */
size_t view_parts(const struct buffer *buffer);
/* One part of the elements at `data`; empty when that is 0. */
struct view view_of(const struct buffer *buffer, size_t part, uint64_t data);
uint64_t view_count(const struct buffer *buffer, size_t part);
/* Where an element of a part lies, as the user would write it. The values are left out. */
struct mismatch view_place(struct arena *arena, const struct buffer *buffer, size_t part,
                           uint64_t index);
