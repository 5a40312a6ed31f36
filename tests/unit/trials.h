/* Made-up results, for tests of what is drawn and concluded from them. */
#pragma once

#include "model/results.h"
#include "report/overview.h"
#include "support.h"

/* A complete run on a GPU, with room for so many trials that pointers to them stay valid. */
struct results *trials_new(void);
/* A right trial of the case n=1024 that took `ns`, within 0.5%; NaN for one that was only compiled.
 * The first is the baseline. A name such as "A=1/B=2" gives it those axes. */
struct result *trials_add(struct results *results, const char *variant, double ns);
/* Gives it start-up phases of `ns` each, but for a load of `load_ns`. */
void trials_add_startup(struct result *result, double ns, double load_ns);
/* 4 values of WORK, which divides the time, by 8 of UNROLL, which does nothing. */
struct results *trials_sweep(void);

/* The terminal's table without colour. Asserts that it fits 100 columns, but for commands. */
const char *trials_table(const struct results *results, struct overview_options options);
/* The first line of `text` that starts with `start`, with runs of spaces made single. */
const char *trials_line(const char *text, const char *start);
