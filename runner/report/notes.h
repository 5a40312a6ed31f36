/* The sentences under a case's table. */
#pragma once

#include "report/columns.h"

struct notes {
    LIST_FIELDS(struct block);
};

/* Why trials failed or were not run, then what their compiles dropped, then the findings of
 * `rows`. A text that several trials share is said once. With `brief`, only the first few. */
struct notes notes_of_case(struct arena *arena, struct trials trials, struct rows rows, bool brief);
/* Equal for notes that read the same. */
const char *notes_key(struct arena *arena, const struct block *note);
/* Warnings, and whether the run was cut short. */
void notes_of_run(struct arena *arena, struct section *section, const struct results *results);
