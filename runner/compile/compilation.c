#include "compile/compilation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "compile/flags.h"
#include "compile/nvcc.h"
#include "prepare/tokens.h"

/* Compiling from the source's folder gives relative paths their meaning, and keeps that folder's
 * name out of __FILE__, and so out of the code. */
struct invocation_result compilation_run(const struct compilation *compilation,
                                         const struct invocation *invocation) {
    struct invocation_result result = {0};
    int before = open(".", O_PATH | O_CLOEXEC);
    if (chdir(invocation->headers->folder) != 0)
        result.log = arena_printf(compilation->arena, "cannot enter %s: %s",
                                  invocation->headers->folder, strerror(errno));
    else if (compilation->nvrtc)
        result = nvrtc_run(compilation->arena, compilation->nvrtc, invocation);
    else
        result = nvcc_run(compilation->arena, compilation->compiler, invocation);
    if (before >= 0) {
        result.succeeded &= fchdir(before) == 0;
        close(before);
    }
    return result;
}

struct invocation compilation_probe(const struct compilation *compilation) {
    static const char *const beyond_ptx[] = {"-dlto", "--gen-opt-lto", "--ptxas-options", NULL};
    struct invocation probe = compilation->main;
    probe.kernels = probe.calls = (struct strings){0};
    probe.options = flags_without(compilation->arena, probe.options, beyond_ptx);
    probe.arch.is_ptx = true;
    return probe;
}

struct compilation_files compilation_user_files(const struct compilation *compilation) {
    struct arena *arena = compilation->arena;
    struct headers *headers = compilation->main.headers;
    struct compilation_files files = {0};
    LIST_ADD(arena, files, compilation->source);
    FOR_EACH (header, headers->list)
        if ((*header)->content.data && !headers_toolkit_name(headers, (*header)->path))
            LIST_ADD(arena, files, headers_decode(arena, (*header)->content));
    return files;
}

bool compilation_mentions(const struct compilation *compilation, const char *word,
                          bool with_toolkit) {
    bool found = tokens_mention(compilation->source, word);
    FOR_EACH (kernel, compilation->request->kernels)
        found = found || tokens_mention(blob_of(*kernel), word);
    FOR_EACH (define, compilation->defines)
        found = found || tokens_mention(blob_of(define->value), word);
    FOR_EACH (header, compilation->main.headers->list)
        if (!found &&
            (with_toolkit || !headers_toolkit_name(compilation->main.headers, (*header)->path)))
            found = tokens_mention(headers_decode(compilation->arena, (*header)->content), word);
    return found;
}
