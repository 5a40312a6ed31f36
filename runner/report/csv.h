#pragma once

#include "model/results.h"

/* RFC 4180, a row a trial, with units in the headers. What was not measured is empty. No cell is a
 * formula to a spreadsheet: text that would be one starts with an apostrophe. */
struct blob csv_write(struct arena *arena, const struct results *results);
