/* What heads a diff or a listing. */
#pragma once

#include "inspect/diff.h"
#include "model/results.h"
#include "report/sections.h"

bool diff_is_same_code(const struct result *const results[2]);
/* Of two results; or, without a diff, just one's figures. */
struct document diff_summary(struct arena *arena, const char *title, const char *subject,
                             bool is_ptx, const struct result *const *results,
                             const struct diff *diff);
