/* Device linking with nvJitLink, for -rdc and -dlto. */
#pragma once

#include "compile/invocation.h"

struct linker;

/* Whether a compile with these options leaves nothing that the driver can load. */
bool linker_is_needed(struct strings options, struct arch arch);
/* The nvJitLink that goes with `compiler`. */
struct linker *linker_open(struct arena *arena, const struct compiler *compiler, struct error *err);
struct linker_units {
    LIST_FIELDS(struct invocation_result); /* one for each LINK_SOURCE of the invocation */
};

/* Replaces the result's code with the linked code, and adds to its log. A failure is the result's.
 * Returns the time of the link. */
double linker_run(struct arena *arena, struct linker *linker, const struct invocation *invocation,
                  struct linker_units units, struct invocation_result *result);
