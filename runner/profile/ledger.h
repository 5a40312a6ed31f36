/* Gives each moment of a run to one phase. Intervals are added in the order of their starts; of one
 * that comes too late, only the part that is still ahead counts. */
#pragma once

#include "model/profile.h"

struct interval {
    uint64_t start_ns, end_ns;
};

struct host_work {
    struct interval time;
    enum activity phase;
    double cost_ns; /* that being watched added to it, beyond any overhead that is added itself */
    bool allocates; /* in a way that stalls */
    bool waits;     /* for the GPU */
};

struct gpu_work {
    struct interval time;
    bool is_kernel;
    uint64_t submitted_ns; /* when its call returned; 0 if unknown */
    double cost_ns;        /* that being watched adds to the GPU's time for it, when it is queued */
};

struct ledger *ledger_new(struct arena *arena, uint64_t start_ns);
/* Says that the program uses CUDA until then at least. It may be told ahead of the intervals. */
void ledger_expect(struct ledger *ledger, uint64_t until_ns);
void ledger_add_host(struct ledger *ledger, struct host_work work);
/* Returns how much of it came too late. */
uint64_t ledger_add_gpu(struct ledger *ledger, struct gpu_work work);
/* Fills the profile's `wall_ns`, `program_ns` and `gpu`, and its phases' times. */
void ledger_close(struct ledger *ledger, uint64_t end_ns, struct profile *profile);
