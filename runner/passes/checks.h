/* Checking trials' outputs: against which reference, on which inputs and how often, and what that
 * comes to. */
#pragma once

#include "passes/measurer.h"

/* Makes the trial resident, with its reference held, so that each of its launches is checked. The
 * first time, it is also checked on signed inputs. A failure may leave it, or others, not ready. */
bool checks_make_ready(struct measurer *measurer, struct item *item);
bool checks_is_ready(const struct measurer *measurer, const struct item *item);
void checks_record(struct measurer *measurer, struct item *item, const struct launch_check *check);
/* After its timing, checks as many more launches as it takes to find a fault that comes and goes.
 */
bool checks_finish(struct measurer *measurer, struct item *item);
/* Gives the trials their outcomes. That comes last, since a reference may fail at any launch. */
void checks_conclude(struct measurer *measurer);
