/* The text of a PTX or SASS instruction, as a listing has it. */
#pragma once

#include "base/arena.h"

/* Equal for instructions that differ only in which registers, labels and addresses they use.
 * `kernel` is the name that stands for the listing's own start. */
const char *instruction_shape(struct arena *arena, const char *text, const char *kernel);
/* "LDG.E.128", without the predicate before it. */
const char *instruction_opcode(struct arena *arena, const char *text);
