/* Making listings. SASS takes nvdisasm, which needs half a second to start; its output is cached.
 */
#pragma once

#include "base/error.h"
#include "inspect/lister.h"

/* Lists the kernels and their callees, and fills all of `listing` but its id. What cannot be listed
 * is left out, with the reason in the note. Fails only when interrupted. */
bool listing_make(struct arena *arena, const struct listing_input *input, struct listing *listing,
                  struct error *err);

/* nvdisasm's text for all the code of a cubin. The error says how to get nvdisasm when it is
 * missing. */
const char *listing_disassemble(struct arena *arena, struct blob cubin, struct error *err);
