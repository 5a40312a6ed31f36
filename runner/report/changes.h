/* What changed between two runs: as a report of its own, and as a column of the usual table. */
#pragma once

#include "analysis/compare.h"
#include "report/columns.h"

struct changes_options {
    const char *before_name, *after_name;
    double limit; /* of --fail-above, as a fraction; NaN without one */
    bool all;     /* every trial, where many would be cut down to those that moved */
};

struct document changes_document(struct arena *arena, const struct comparison *comparison,
                                 struct changes_options options);

/* Blank but for trials that moved beyond noise. `rows` are of the later run. */
struct column changes_column(struct arena *arena, const struct comparison *comparison,
                             struct rows rows);
/* How many moved and what else differed, or NULL when none did. */
const char *changes_note(struct arena *arena, const struct comparison *comparison);
