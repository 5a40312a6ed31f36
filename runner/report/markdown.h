#pragma once

#include "report/sections.h"

/* GitHub's flavour. Whatever the document's strings hold reads as text, never as markup. */
struct blob markdown_draw(struct arena *arena, const struct document *document);
