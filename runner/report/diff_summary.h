/* What heads a diff or a listing. */
#pragma once

#include "report/diff.h"
#include "report/document.h"

bool diff_is_same_code(const struct result *const results[2]);
/* With one result and no diff, just its figures. */
struct document diff_summary(struct arena *arena, struct diff_view view,
                             const struct result *const *results, size_t count,
                             const struct diff *diff);
