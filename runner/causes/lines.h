/* A kernel's instructions, as its listing has them. `listing` may be NULL throughout. */
#pragma once

#include "model/explanation.h"
#include "model/listing.h"

/* NULL when the instruction is not in the listing. */
const struct listing_line *lines_instruction(const struct listing *listing,
                                             const struct site *site);
/* The path of its source; NULL when it has no line, or is NULL itself. */
const char *lines_file(const struct listing *listing, const struct listing_line *place);
/* "line 15" in the source that was compiled, and "line 15 of tile.cuh" in any other file. */
const char *lines_words(struct arena *arena, const char *file, int64_t line);
/* The sums over all its instructions. The counts are NaN when they were not taken. */
struct site_counts lines_total(const struct kernel_explanation *kernel);
/* Its opcode starts with one of `opcodes`, which ends with NULL. False when that is unknown. */
bool lines_opcode_is(const struct listing *listing, const struct site *site,
                     const char *const *opcodes);
/* The bytes that each thread moves, if it is a load or a store; 0 when it is not in the listing. */
int lines_access_bytes(const struct listing *listing, const struct site *site);
/* The instruction that `waiter` waits for when it stalls for memory, or at a barrier: the load
 * whose result it needs, or the barrier before it. NULL when that is unknown. */
const struct site *lines_awaited(const struct listing *listing,
                                 const struct kernel_explanation *kernel, const struct site *waiter,
                                 enum stall stall);
/* Replaces `kernel->lines` with the sums of its instructions, in the source's order. */
void lines_sum(struct arena *arena, const struct listing *listing,
               struct kernel_explanation *kernel);
