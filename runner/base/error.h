/* The one error convention: a function that fails returns false or NULL and fills `err`. */
#pragma once

#include "base/arena.h"

enum error_kind {
    ERROR_INPUT,   /* the user's file or command line is wrong */
    ERROR_MACHINE, /* this machine lacks something, or refused it */
    ERROR_INTERRUPTED,
};

/* For a caller that must tell one cause from the others. */
enum error_code { ERROR_OTHER, ERROR_NOT_FOUND, ERROR_NAME_A_KERNEL };

struct error {
    enum error_kind kind;
    enum error_code code; /* ERROR_OTHER, unless the function that failed says otherwise */
    char message[2048];
};

/* A position in a user's file. Without a line, `file` is the whole description ("--set n=4"). */
struct place {
    const char *file;
    int line, column;
};

/* The message may be built from the one that `err` already holds. */
void error_format(struct error *err, enum error_kind kind, const struct place *place,
                  const char *format, ...) PRINTF_LIKE(4, 5);

/* These are expressions with the value false, for `return error_input(err, ...)`. */
#define error_input(err, ...) (error_format(err, ERROR_INPUT, NULL, __VA_ARGS__), error_false())
#define error_machine(err, ...) (error_format(err, ERROR_MACHINE, NULL, __VA_ARGS__), error_false())
#define error_at(err, place, ...)                                                                  \
    (error_format(err, ERROR_INPUT, place, __VA_ARGS__), error_false())
#define error_interrupted(err)                                                                     \
    (error_format(err, ERROR_INTERRUPTED, NULL, "interrupted"), error_false())

static inline bool error_false(void) {
    return false;
}
