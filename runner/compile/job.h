/* A build in progress: what the steps of toolchain_build share. */
#pragma once

#include "compile/pass.h"
#include "compile/toolchain.h"

struct job {
    struct arena *arena;
    struct toolchain *toolchain;
    const struct compiler *compiler;
    const struct build_request *request;
    struct blob source; /* the request's, decoded */
    struct pass pass;   /* the one that makes the build; other passes start as copies of it */
    struct build *build;
    struct strings postponed; /* the -D options that became the pass's `late_defines` */
    const char *advice;       /* to add to a compile error; may be NULL */
};

struct pass_result job_run(const struct job *job, const struct pass *pass);
/* A copy of the job's pass that stops at PTX and names no kernel: the quickest way to ask the
 * compiler something. */
struct pass job_probe(const struct job *job);
/* The source, with the path that it would have, and then the user's headers that were read. */
struct job_files {
    LIST_FIELDS(struct header);
};
struct job_files job_user_files(const struct job *job);
