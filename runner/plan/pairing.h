/* Which trial each trial is compared with: its baseline for time, its reference for outputs. */
#pragma once

#include "plan/space.h"

struct pairing {
    const struct space *space;
    const struct node *baseline; /* as written, or NULL */
    struct pairs wanted;         /* of a baseline that is a mapping */
};

bool pairing_open(const struct space *space, struct pairing *pairing, struct error *err);
/* Either may come out as NO_POINT. `reference` is NULL for a trial that needs none. */
bool pairing_find(const struct pairing *pairing, uint64_t point, uint64_t *baseline,
                  uint64_t *reference, struct error *err);
