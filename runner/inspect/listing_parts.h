/* What listing.c shares with its readers of PTX and SASS. */
#pragma once

#include "base/map.h"
#include "inspect/listing.h"

struct lister {
    struct arena *arena;
    const struct listing_input *input;
    struct listing *listing;
    struct map files; /* by path, as line information spells it */
};

/* A line without text at that place. Its `line` is 0 unless the file is one of the user's, which is
 * then among the listing's files. */
struct listing_line lister_place(struct lister *lister, const char *path, uint64_t line);
/* The short name that listings show for a symbol. */
const char *lister_name(struct lister *lister, struct blob symbol);
void lister_add(struct lister *lister, struct listing_lines *lines, struct listing_line place,
                const char *text);

bool lister_read_ptx(struct lister *lister, struct error *err);
/* `text` is what listing_disassemble gives for the input's cubin. */
bool lister_read_sass(struct lister *lister, const char *text, struct error *err);
