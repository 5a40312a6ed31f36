/* Results as a document: a section a case, then one for the whole run. */
#pragma once

#include "model/results.h"
#include "report/sections.h"

struct overview_options {
    bool all;        /* every row, in plan order, where a big sweep would get a ranked summary */
    bool standalone; /* for readers who did not see the run: each case's answer, and the machine */
    const struct results *previous; /* an earlier run to show changes from, or NULL */
};

struct document overview_of(struct arena *arena, const struct results *results,
                            struct overview_options options);
