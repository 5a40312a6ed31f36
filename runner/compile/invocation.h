/* One run of a compiler. A build may take several, of which one is timed. */
#pragma once

#include "compile/link_list.h"
#include "prepare/diagnostics.h"
#include "prepare/headers.h"

struct invocation {
    const char *name; /* of the source: a file name without a folder */
    struct blob source;
    struct strings kernels;
    struct strings calls;   /* nvcc only: with any, it makes a host library */
    struct link_list link;  /* what goes into that library, or to the device link */
    struct strings options; /* without the architecture, and what the compiler itself needs */
    struct arch arch;
    struct headers *headers;  /* its folder is the source's, and must be the current one */
    struct overlay overlay;   /* optional; NVRTC only */
    const char *late_defines; /* optional; NVRTC only: #defines for after its built-in header */
    bool is_preprocessing; /* nvcc only: the log is then the preprocessed text, with its #defines */
};

struct invocation_result {
    bool succeeded;
    double ns, cpu_ns;
    struct strings options; /* as the compiler got them */
    const char *log;
    struct blob cubin, ptx, lto_ir, library;
    bool lost_a_header;     /* nvcc read one that is not among the invocation's headers */
    struct strings symbols; /* of the invocation's kernels */
};

/* An output of NVRTC or nvJitLink, through its pair of calls; empty when there is none. */
struct blob invocation_fetch(struct arena *arena, void *handle, int (*get_size)(void *, size_t *),
                             int (*get)(void *, char *));
/* The same without NULs: NVRTC leaves one between ptxas's report and its errors. */
struct blob invocation_fetch_text(struct arena *arena, void *handle,
                                  int (*get_size)(void *, size_t *), int (*get)(void *, char *));
