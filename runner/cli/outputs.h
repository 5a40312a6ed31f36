/* The output options that run, report and merge share. */
#pragma once

#include "cli/command.h"
#include "model/results.h"
#include "report/sections.h"

extern const struct option output_options[];

/* Refuses outputs that cannot be written, or that would overwrite each other or one of the
 * command's operands. For calling before the work. */
bool outputs_check(const struct arguments *arguments, struct error *err);
/* Whether any of them shows PTX or SASS. */
bool outputs_want_listings(const struct arguments *arguments);
/* Writes every output that was asked for, and the table unless standard output is taken. One that
 * fails does not stop the others. `previous` is this experiment's last run, or NULL. */
bool outputs_write(const struct arguments *arguments, const struct results *results,
                   const struct results *previous, struct error *err);
/* The exit status that these results call for. */
enum exit_status outputs_status(const struct results *results);
/* Whether an output option's value, which may be NULL, means standard output. */
bool outputs_is_standard(const char *path);
/* A document as standard output should get it: in the terminal's width and colours. */
struct blob outputs_draw(struct arena *arena, const struct document *document);
