/* What became of each kernel of a program that was captured. */
#pragma once

#include "base/arena.h"

/* How a variant's outputs compare with those that the program computed. */
enum agreement {
    AGREEMENT_NONE, /* there is no such variant */
    AGREEMENT_IDENTICAL,
    AGREEMENT_CLOSE,
    AGREEMENT_UNREPEATABLE, /* the kernel does not agree with itself */
    AGREEMENT_UNCHECKED,
    AGREEMENT_SAME_CODE, /* unchecked, but with the machine code and launch of the original */
    AGREEMENT_DIFFERS,
};

struct captured_kernel {
    const char *name, *symbol;
    const char *label;      /* short, as in a profile; NULL when its times were lost */
    double share, launches; /* of all kernels' time; NaN when its times were lost */
    const char *path;       /* of its experiment; NULL when there is none */
    const char *refusal;    /* and then why */
    bool is_too_rare;       /* the reason is only that it has no launch of the number asked for */
    enum agreement original, rebuilt;
    const char *remark;         /* on the original */
    const char *rebuild_remark; /* why it was not rebuilt, or how that differs */
    double data_bytes;
};

struct capture {
    const char *folder, *command;
    LIST(struct captured_kernel) kernels; /* by their share of the time */
    bool has_sources;
    double bytes; /* in the folder's data */
};
