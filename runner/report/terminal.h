/* A document as text for a terminal or a pipe. */
#pragma once

#include "report/sections.h"

enum { TERMINAL_COLUMNS = 100 };

/* No line is wider than `columns`, but for a command to copy. Control characters in the
 * document are spelled out. */
struct blob terminal_draw(struct arena *arena, const struct document *document, size_t columns,
                          bool colour);
