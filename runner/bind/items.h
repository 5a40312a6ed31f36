/* Buffers of structs and of pointers: `items`, `fill: {fields}` and `fill: {pointers}`. */
#pragma once

#include "bind/fills.h"
#include "bind/packing.h"

/* Whether the buffer is counted in structs or pointers. */
bool items_wanted(const struct buffer_spec *spec);
/* Uses every buffer that the pointers in the used buffers lead to, however many pointers away. */
bool items_follow_pointers(struct packing *packing);
/* As fills_resolve, for such a buffer. It may have no type yet. */
bool items_resolve(struct packing *packing, const struct buffer_spec *spec,
                   const struct buffer_use *use, const struct fill_limits *limits,
                   struct buffer *buffer);
/* Once all the buffers are resolved: tells each pointer where its target is. */
bool items_link(struct arena *arena, struct buffers buffers, struct error *err);
