/* What a measurement depended on, as text that people can read and two runs can be compared by. */
#pragma once

#include "model/results.h"

/* Facts that change together are one cause: another GPU also has other clocks. */
enum cause {
    CAUSE_NONE,
    CAUSE_GPU,
    CAUSE_DRIVER,
    CAUSE_HOST,
    CAUSE_VARIABLES,
    CAUSE_JITSCOPE,
    CAUSE_COMPILER,
    CAUSE_OPTIONS,
    CAUSE_SOURCE,
    CAUSE_DATA,
    CAUSE_LAUNCH,
    CAUSE_LOADING,
    CAUSE_CACHE,
    CAUSE_TIMER,
};

struct fact {
    const char *name;
    enum cause cause;
    const char *value; /* NULL when unknown */
    double amount;     /* when above 0, the value wanders, and a small change in this is none */
};

/* Each function returns the same names in the same order every time. */
struct facts {
    LIST_FIELDS(struct fact);
};

struct facts facts_of_machine(struct arena *arena, const struct environment *environment);
struct facts facts_of_trial(struct arena *arena, const struct result *result);
/* A fact that either side does not know is not a difference. */
bool facts_differ(const struct fact *a, const struct fact *b);
