/* A unit's files with what device code does not need made blank. Lines and columns stay. */
#pragma once

#include "compile/expand.h"
#include "compile/reach.h"

struct blanked {
    struct blob *texts;          /* by the files' index */
    const char *prelude;         /* includes that kept code needs, and that blanking took away */
    struct strings host_headers; /* the names of the includes that were dropped */
    struct strings missing_headers;
    struct reach reach;
};

struct blanked blanking_run(struct arena *arena, const struct unit *unit,
                            const struct expansion *expansion, struct reach_goal goal);
