/* What one kernel's counters have that accounts for its being slower than another. */
#pragma once

#include "causes/loads.h"

enum difference_kind {
    DIFFERENCE_UNKNOWN,
    DIFFERENCE_CAUSE, /* the slower has a fault, or too small a grid */
    DIFFERENCE_INSTRUCTIONS,
    DIFFERENCE_GLOBAL_ACCESSES,
    DIFFERENCE_SHARED_ACCESSES,
    DIFFERENCE_L2_BYTES,
    DIFFERENCE_DRAM_BYTES,
    DIFFERENCE_UNIT,  /* it gives some other unit more to do */
    DIFFERENCE_WARPS, /* it has fewer of them to hide its waits */
    DIFFERENCE_WAITS, /* its warps wait longer */
    DIFFERENCE_TAIL,  /* its multiprocessors idle longer while others finish */
    DIFFERENCE_TAIL_AND_WAITS,
};

struct difference {
    enum difference_kind kind;
    enum cause cause;
    enum unit unit;
    enum stall stall;
    double amounts[2]; /* of what differs: the slower's, and the faster's */
};

/* `gap` is the share of the slower's time that the faster saves. A difference is found only if it
 * accounts for at least the square root of their ratio. */
struct difference difference_find(const struct loads *slow, const struct loads *fast, double gap);
