/* The main table of a case: a row a trial. */
#pragma once

#include "analysis/ranking.h"
#include "report/sections.h"

/* The trials that a table shows, in its order. */
struct rows {
    LIST_FIELDS(const struct result *);
};

/* What holds for every trial of the case: "NVIDIA H100, NVRTC 13.0, cold L2". What differs between
 * them is a column of the table instead. */
const char *columns_conditions(struct arena *arena, const struct results *results,
                               struct trials trials);
struct table *columns_table(struct arena *arena, const struct results *results,
                            const struct ranking *ranking, struct rows rows);

/* "1.77x slower", or for a ratio under 1 "1.30x faster". */
const char *columns_ratio(struct arena *arena, double ratio);
