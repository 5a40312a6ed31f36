/* Judging a trial's outputs, on the device. */
#pragma once

#include "gpu/resident.h"

/* Elements that another trial's must agree with. */
struct expectation {
    struct buffer buffer;
    CUdeviceptr data;
    bool owned;     /* `data` is a copy; else it is a region's initial contents */
    bool is_output; /* else it counts only against a trial that changes it */
    struct region *region;
    struct tally summary;
    struct tally
        written; /* of only the elements that the reference changed, where it changed any */
};

/* A reference's outputs, kept while other trials run on the same buffers. */
struct reference {
    struct arena *arena;
    struct memory *memory;
    LIST(struct expectation) expectations;
    const char *unusable; /* "wrote nothing"; NULL when it can judge */
};

/* Executes the trial, and keeps what it wrote. */
struct reference *reference_from_trial(struct resident *resident);
struct reference *reference_from_files(struct memory *memory, struct buffers files,
                                       const struct launch *judged);
void reference_close(struct reference *reference);

/* Judges what the trial's last execution left in its buffers, which this may reorder. Fills all of
 * `check` but `reference`. */
bool outputs_compare(struct arena *arena, struct resident *resident, const struct check_rule *rule,
                     const struct reference *reference, struct check_figures *check);
/* A sentence when its first launch wrote outside a buffer, or NULL. */
const char *outputs_overrun(struct arena *arena, const struct resident *resident);
