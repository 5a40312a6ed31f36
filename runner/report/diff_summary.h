/* What heads a diff or a listing. */
#pragma once

#include "report/diff.h"
#include "report/document.h"

/* With one result and no diff, just its figures. */
struct document diff_summary(struct arena *arena, struct diff_view view,
                             const struct result *const *results, size_t count,
                             const struct diff *diff);
