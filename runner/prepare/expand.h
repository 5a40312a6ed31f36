/* A unit's tokens with the user's macros expanded, each still tied to the text that it came from.
 * This serves only to tell declarations apart: the compiler always gets the user's own text. */
#pragma once

#include "base/layout.h"
#include "prepare/translation_unit.h"

/* A token of the user's text. Tokens of one group stand or fall together: a macro's name and
 * arguments are a group, as is a #pragma with the token after it. */
struct origin {
    struct unit_position at;
    size_t group; /* below the count of origins */
};

struct expansion {
    struct tokens tokens; /* without directives */
    LIST(size_t) groups;  /* of each of those */
    LIST(struct origin) origins;
};

struct expansion expand_unit(struct arena *arena, const struct translation_unit *unit,
                             struct pairs defines);
