/* A temporary folder for a program that starts programs of its own. Neither the folder nor those
 * programs outlive this process, even when it is killed. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct scratch {
    const char *folder;
    pid_t guard;
    int guard_fd;
};

bool scratch_open(struct arena *arena, struct scratch *scratch, struct error *err);
/* Runs a program to its end, with the folder as its TMPDIR. `*output` is all that it printed. */
bool scratch_run(struct arena *arena, const struct scratch *scratch, struct strings argv,
                 const char **output);
void scratch_close(const struct scratch *scratch);
