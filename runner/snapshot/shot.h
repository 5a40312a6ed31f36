/* One launch, saved: its arguments, and the memory that they reach before and after it. The caller
 * holds the gate from the beginning to the end. */
#pragma once

#include "snapshot/targets.h"

/* A launch as the program asks for it. */
struct asked_launch {
    CUfunction handle;
    struct shape shape;
    void **parameters, **extra;
    bool has_access_window;
};

/* From any of the driver's structs that describe a launch. */
#define SHOT_SHAPE(from)                                                                           \
    ((struct shape){.grid = {(from)->gridDimX, (from)->gridDimY, (from)->gridDimZ},                \
                    .block = {(from)->blockDimX, (from)->blockDimY, (from)->blockDimZ},            \
                    .shared = (from)->sharedMemBytes})

/* Takes one of the launch's attributes into account. */
void shot_add_attribute(struct asked_launch *asked, int id, const unsigned *value);

/* Just before the launch. NULL when it cannot be saved, which has then been recorded. */
struct shot *shot_begin(const struct callee *callee, const struct asked_launch *asked);
/* Just after it, with the driver's answer. */
void shot_end(struct shot *shot, CUresult launched);
