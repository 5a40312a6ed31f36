/* Sampling: trials take turns in shuffled rounds until each is precise or out of time. */
#pragma once

#include "passes/measurer.h"

/* `own` get their run figures and their ratios. Baselines of theirs that are not among them run
 * too, but only to be compared with. All have been tried. */
bool rounds_sample(struct measurer *measurer, struct items own, const char *stage);
