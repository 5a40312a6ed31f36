#include "compile/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

enum { OUTPUT_LIMIT_BYTES = 64 << 20, TIME_TO_DIE_MS = 50 };

/* Hears of each program as it starts and ends, and cleans up when the pipe closes. */
_Noreturn static void guard(const char *folder, int fd) {
    pid_t running = 0, heard;
    for (ssize_t got; (got = read(fd, &heard, sizeof heard)) > 0 || (got < 0 && errno == EINTR);)
        running = got > 0 ? heard : running;
    if (running) {
        process_kill(running);
        clock_sleep_ms(TIME_TO_DIE_MS);
    }
    file_remove_tree(folder);
    _exit(0);
}

bool scratch_open(struct arena *arena, struct scratch *scratch, struct error *err) {
    int ends[2] = {-1, -1};
    scratch->folder = file_temp_folder(arena, err);
    if (!scratch->folder)
        return false;
    scratch->guard = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (scratch->guard == 0) {
        close(ends[1]);
        guard(scratch->folder, ends[0]);
    }
    bool ok = scratch->guard > 0 || error_machine(err, "cannot fork: %s", strerror(errno));
    scratch->guard_fd = ends[1];
    close(ends[0]);
    if (ok) {
        /* Out of the group that is killed with this process. */
        setpgid(scratch->guard, scratch->guard);
    } else {
        close(ends[1]);
        file_remove_tree(scratch->folder);
    }
    return ok;
}

static void tell_guard(const struct scratch *scratch, pid_t running) {
    file_write_all(scratch->guard_fd, (struct blob){(const char *)&running, sizeof running});
}

bool scratch_run(struct arena *arena, const struct scratch *scratch, struct strings argv,
                 const char **output) {
    const char *path = path_join(arena, scratch->folder, ".output");
    const char *environment[] = {arena_printf(arena, "TMPDIR=%s", scratch->folder), "LC_ALL=C"};
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), status = 0;
    struct process_spec spec = {argv, {environment, COUNT_OF(environment)}, {0, fd, fd}};
    struct error err;
    struct blob printed = {0};
    pid_t pid = 0;
    bool ok = fd >= 0 ? process_start(&spec, &pid, &err)
                      : error_machine(&err, "cannot write %s: %s", path, strerror(errno));
    if (ok) {
        tell_guard(scratch, pid);
        status = process_wait(pid);
        tell_guard(scratch, 0);
        ok = file_read(arena, path, OUTPUT_LIMIT_BYTES, &printed, &err);
    }
    if (fd >= 0)
        close(fd);
    *output = !ok                       ? arena_strdup(arena, err.message)
              : status && !printed.size ? process_describe(arena, status)
                                        : printed.data;
    return ok && status == 0;
}

void scratch_close(const struct scratch *scratch) {
    close(scratch->guard_fd);
    process_wait(scratch->guard);
}
