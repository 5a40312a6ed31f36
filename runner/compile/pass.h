/* One run of a compiler. A build may take several, of which one is timed. */
#pragma once

#include "compile/compilers.h"
#include "compile/headers.h"

/* Text to compile in place of what is on disk. */
struct overlay {
    /* Has the last word on each file that the compiler opens: `content` is what it would get
     * otherwise, and a NULL `data` is "no such file". `path` is absolute. */
    struct blob (*open)(void *context, const char *path, struct blob content);
    void *context;
};

/* Paths under this folder exist only in overlays. */
#define OVERLAY_FOLDER "/<jitscope>"

struct pass {
    const char *name; /* of the source: a file name without a folder */
    struct blob source;
    struct strings kernels;
    struct strings options; /* without the architecture, and what the compiler itself needs */
    struct arch arch;
    struct headers *headers;  /* its folder is the source's, and must be the current one */
    struct overlay overlay;   /* optional; NVRTC only */
    const char *late_defines; /* optional; NVRTC only: #defines for after its built-in header */
    bool is_preprocessing; /* nvcc only: the log is then the preprocessed text, with its #defines */
};

struct pass_result {
    bool succeeded;
    double ns, cpu_ns;
    struct strings options; /* as the compiler got them */
    const char *log;
    struct blob cubin, ptx, lto_ir;
    struct strings symbols; /* of the pass's kernels */
};

/* What messages call the place of an error in a kernel's name. */
#define KERNEL_NAMES_FILE "__nv_name_map"

/* An output of NVRTC or nvJitLink, through its pair of calls; empty when there is none. */
struct blob pass_fetch(struct arena *arena, void *handle, int (*get_size)(void *, size_t *),
                       int (*get)(void *, char *));
/* The same without NULs: NVRTC leaves one between ptxas's report and its errors. */
struct blob pass_fetch_text(struct arena *arena, void *handle, int (*get_size)(void *, size_t *),
                            int (*get)(void *, char *));
