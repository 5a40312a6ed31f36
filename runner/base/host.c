#include "base/host.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* The rest of the first line of `path` that starts with `key`, without the separator; or "". */
static const char *value_in(struct arena *arena, const char *path, const char *key) {
    struct blob content;
    struct error ignored;
    if (!file_read(arena, path, 16 << 20, &content, &ignored))
        return "";
    for (const char *line = content.data; *line; line += *line == '\n') {
        if (text_starts(line, key)) {
            const char *value = line + strlen(key) + strspn(line + strlen(key), " \t:=\"");
            return arena_copy(arena, value, strcspn(value, "\"\n"));
        }
        line = strchrnul(line, '\n');
    }
    return "";
}

static const char *cgroup_value(struct arena *arena, const char *name) {
    const char *group = value_in(arena, "/proc/self/cgroup", "0::");
    return value_in(arena, arena_printf(arena, "/sys/fs/cgroup%s/%s", group, name), "");
}

size_t host_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    struct arena *arena = arena_create();
    char *rest;
    double quota = strtod(cgroup_value(arena, "cpu.max"), &rest), period = strtod(rest, NULL);
    if (quota > 0 && period > 0)
        cores = fmin(cores, ceil(quota / period));
    arena_destroy(arena);
    return (size_t)fmax(cores, 1);
}

double host_available_bytes(void) {
    struct arena *arena = arena_create();
    double bytes = strtod(value_in(arena, "/proc/meminfo", "MemAvailable"), NULL) * 1024;
    double limit = strtod(cgroup_value(arena, "memory.max"), NULL);
    arena_destroy(arena);
    return fmin(bytes > 0 ? bytes : INFINITY, limit > 0 ? limit : INFINITY);
}

const char *host_cpu(struct arena *arena) {
    struct arena *scratch = arena_create();
    struct utsname system;
    uname(&system);
    const char *model = value_in(scratch, "/proc/cpuinfo", "model name");
    model = arena_strdup(arena, *model ? model : system.machine);
    arena_destroy(scratch);
    return model;
}

const char *host_os(struct arena *arena) {
    struct utsname system;
    uname(&system);
    const char *name = value_in(arena, "/etc/os-release", "PRETTY_NAME");
    return arena_printf(arena, "%s%s%s %s", name, *name ? ", " : "", system.sysname,
                        system.release);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct strings host_variables(struct arena *arena, const char *prefix) {
    struct strings found = {0};
    for (char **entry = environ; *entry; entry++)
        if (text_starts(*entry, prefix) && strchr(*entry, '='))
            LIST_ADD(arena, found, *entry);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_text);
    return found;
}

size_t host_terminal_columns(int fd) {
    struct winsize size;
    if (!isatty(fd))
        return 0;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

bool host_wants_colour(int fd) {
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fd) && !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb");
}
