/* The functions that a source defines at namespace scope, from its tokens alone: good for messages,
 * and blind to what macros make. Any bytes are safe to pass. */
#pragma once

#include "base/text.h"

enum { FUNCTIONS_LIMIT = 4096, FUNCTIONS_MAX_NESTING = 32 };

struct function {
    const char *name;       /* with its namespaces */
    const char *parameters; /* "(int n, float *x)" */
    bool is_template, is_kernel;
    bool is_host; /* host code may call it */
};

struct functions {
    LIST_FIELDS(struct function);
};

/* Adds to `functions`, up to the limit. */
void functions_find(struct arena *arena, struct blob source, struct functions *functions);
