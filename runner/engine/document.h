/* The results document around the figures: what was run, and where. */
#pragma once

#include "engine/state.h"

/* Makes the document, and an item with an empty result for each chosen trial. */
bool document_begin(struct run *run);
/* Moves the settled items' results into it, and adds the findings. */
void document_end(struct run *run, bool complete);
/* Everything but the GPU. */
void document_describe_host(struct arena *arena, struct environment *environment);
