/* A build in progress: what the steps of toolchain_build share. */
#pragma once

#include "compile/nvrtc.h"

struct compilation {
    struct arena *arena;
    const struct compiler *compiler;
    const struct nvrtc *nvrtc; /* NULL for nvcc */
    const struct build_request *request;
    struct blob source;     /* the request's, decoded */
    struct pairs defines;   /* from defines_all */
    struct invocation main; /* the one that makes the build; others start as copies of it */
    struct invocation_result result; /* of that one */
    struct build *build;
    struct strings postponed; /* the -D options that became the invocation's `late_defines` */
    const char *advice;       /* to add to a compile error; may be NULL */
};

struct invocation_result compilation_run(const struct compilation *compilation,
                                         const struct invocation *invocation);
/* A copy of the main invocation that stops at PTX and names no kernel: the quickest way to ask the
 * compiler something. */
struct invocation compilation_probe(const struct compilation *compilation);
struct compilation_files {
    LIST_FIELDS(struct blob);
};
/* The text of the source, and then of the user's headers that were read. */
struct compilation_files compilation_user_files(const struct compilation *compilation);
/* Whether `word` is a token of the source, a kernel's name, a define's value or a header. */
bool compilation_mentions(const struct compilation *compilation, const char *word,
                          bool with_toolkit);
