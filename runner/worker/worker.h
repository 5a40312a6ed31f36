/* The main process's handle on a worker. All zeros is one that is not running. */
#pragma once

#include "base/process.h"
#include "worker/protocol.h"

struct worker {
    pid_t pid;
    int channel, output;
    struct beacon *beacon;
};

/* `environment` is as for process_start. */
bool worker_start(struct worker *worker, enum worker_kind kind, struct strings environment,
                  struct error *err);
/* Kills it if it still runs, and waits until it is gone. Returns its wait status. */
int worker_stop(struct worker *worker);
/* The last line that it wrote to its standard error, such as a kernel's failed assert; or "". */
const char *worker_last_words(struct arena *arena, const struct worker *worker);
/* For a worker whose channel has closed: stops it, and says how it ended. */
const char *worker_autopsy(struct arena *arena, struct worker *worker);
