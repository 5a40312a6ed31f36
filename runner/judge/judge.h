/* Judging a trial's outputs against a reference, on the device. */
#pragma once

#include "judge/reference.h"

/* Of one launch. */
struct judgement {
    struct check_figures figures; /* without `reference`, or anything about other launches */
    const char *overrun;          /* a sentence, when it wrote outside a buffer */
    /* Why the tolerance says little of an output that needed it, with the reference as the subject.
     */
    const char *weakness;
};

extern const struct layout judgement_layout;

/* Judges what the trial's last execution left in its buffers, which this may reorder. */
struct judgement *judge_outputs(struct arena *arena, struct resident *resident,
                                const struct reference *reference, const struct check_rule *rule);

/* Checks launch after launch. All zeros checks nothing. */
struct monitor {
    const struct reference *reference;
    struct check_rule rule; /* without `expected` */
    int64_t launches;
    uint64_t digest; /* of the last launch that was judged */
    bool failed;     /* likewise */
};

/* Checks the trial's last execution. One that left the same bits as the last to be judged has the
 * same outcome, and gets no new judgement. */
bool monitor_check(struct arena *arena, struct monitor *monitor, struct resident *resident,
                   struct judgement **judgement);
