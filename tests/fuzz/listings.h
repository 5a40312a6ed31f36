/* For the targets that read listings. */
#pragma once

#include "inspect/listing_ptx.h"
#include "inspect/listing_sass.h"

/* A reader of one kernel's listing, which `ptx` or `cubin` holds. */
struct lister listings_begin(struct arena *arena, struct blob ptx, struct blob cubin);
/* Diffs and draws what the reader has read, against its own second half. */
void listings_draw(const struct lister *lister, bool is_ptx);
