/* What trials must agree with, kept in the vault while they run on the same buffers. */
#pragma once

#include "gpu/resident.h"
#include "judge/tolerance.h"

enum reference_kind {
    REFERENCE_OUTPUTS,        /* what a trial writes */
    REFERENCE_SIGNED_OUTPUTS, /* and what it writes on signed inputs */
    REFERENCE_FILES,
    REFERENCE_KINDS,
};

/* One of a buffer's parts; see gpu/view.h. */
struct expected_part {
    struct survey survey;         /* with `expected`, `before`, `noise` and `end` */
    struct tally all, written;    /* `written.different` counts those that the run changed */
    double sum_before, sum_noise; /* for compare: sum */
    struct calibration calibration;
};

struct expectation {
    struct buffer buffer;
    bool is_output;  /* else it counts only against a trial that changes it */
    uint64_t digest; /* of a trial's output as it wrote it; 0 for a file */
    LIST(struct expected_part) parts;
};

struct reference {
    struct arena *arena;
    struct memory *memory;
    enum reference_kind kind;
    const struct resident *source; /* whose outputs these are; NULL for files */
    LIST(struct expectation) expectations;
    const char *unusable; /* "wrote nothing"; NULL when it can vouch for others */
    LIST(CUdeviceptr) blocks;
    LIST(struct region *) regions;
};

/* Executes the trial, and `nudges` times more with its inputs moved by a unit in the last place,
 * which shows how far rounding can move each element. With `files`, those are what is expected and
 * the trial gives only that noise. The trial must stay resident while the reference lives. */
struct reference *reference_open(struct resident *resident, enum reference_kind kind,
                                 struct buffers files, int64_t nudges);
void reference_close(struct reference *reference);

/* What a trial's references take of the device's memory, if this buffer is an output. */
size_t reference_most_bytes(const struct buffer *buffer);

/* The trial's buffer or variable of the same name, or NULL. */
struct storage *reference_match(const struct resident *resident, const struct buffer *buffer);
bool reference_digest(struct support *support, const struct storage *storage, uint64_t *digest);
/* The sum, squares and counts of one part of a buffer. */
bool reference_summarise(struct support *support, struct view view, uint64_t count,
                         struct tally *summary);
