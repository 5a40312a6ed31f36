#include "base/error.h"

#include <stdio.h>
#include <string.h>

void error_format(struct error *err, enum error_kind kind, const struct place *place,
                  const char *format, ...) {
    char message[sizeof err->message] = "";
    if (place && place->line)
        snprintf(message, sizeof message, "%s:%d:%d: ", place->file, place->line, place->column);
    else if (place && place->file)
        snprintf(message, sizeof message, "%s: ", place->file);
    size_t used = strlen(message);
    va_list args;
    va_start(args, format);
    vsnprintf(message + used, sizeof message - used, format, args);
    va_end(args);
    err->kind = kind;
    err->code = ERROR_OTHER;
    memcpy(err->message, message, sizeof message);
}
