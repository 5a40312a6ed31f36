/* Plain-language findings: what the figures show about a trial, and what to do next. */
#pragma once

#include "model/results.h"

/* Replaces every result's findings, so call it when all figures are in, `versus` included. The
 * commands that findings suggest name the file by `experiment.typed_path`, or else by its path. */
void findings_add(struct arena *arena, struct results *results);
