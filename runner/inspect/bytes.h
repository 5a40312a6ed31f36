/* Reading untrusted bytes: nothing here looks outside its blob. */
#pragma once

#include "base/arena.h"

/* The little-endian number of `width` bytes (at most 8) at `offset`; 0 when it is not all there. */
uint64_t bytes_number(struct blob bytes, uint64_t offset, size_t width);
/* Its data is NULL when the part is not all there. */
struct blob bytes_slice(struct blob bytes, uint64_t offset, uint64_t size);
/* The string at `offset`, or NULL when it does not end inside the blob. */
const char *bytes_string(struct blob bytes, uint64_t offset);
bool bytes_equal(struct blob bytes, const char *string);
bool bytes_start(struct blob bytes, const char *prefix);
/* Takes the first line off `*rest`, without its ending. False when nothing is left. */
bool bytes_take_line(struct blob *rest, struct blob *line);
