/* Where the time went: a fresh process's phases, and a pipeline's steps. */
#pragma once

#include "report/columns.h"

/* Each adds nothing when no row has such figures. */
void phases_add_startup(struct arena *arena, struct section *section, struct rows rows);
/* Without `all`, only the longest of many steps are listed. */
void phases_add_pipelines(struct arena *arena, struct section *section, struct rows rows, bool all);
