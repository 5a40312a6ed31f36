/* Everything that jitscope prints: results on standard output, the rest on standard error. */
#pragma once

#include "cli/command.h"

/* Writes text that is already safe for a terminal. */
bool console_write(struct blob text, struct error *err);
/* As console_write, for a command's last step. */
enum exit_status console_finish(const char *text);
/* A line on standard error, with control characters spelled out. */
void console_note(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints the error, and returns the exit status for its kind. */
enum exit_status console_fail(const struct error *err);
/* Replaces the progress line, which shows only on a terminal. Any other output clears it. */
void console_progress(const char *text);
