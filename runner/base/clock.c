#include "base/clock.h"

#include <sys/resource.h>
#include <time.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void) {
    return read_ns(CLOCK_MONOTONIC);
}

double clock_since_ns(uint64_t start_ns) {
    return (double)(clock_now_ns() - start_ns);
}

uint64_t clock_cpu_ns(void) {
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    long us = (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000 +
              children.ru_utime.tv_usec + children.ru_stime.tv_usec;
    return read_ns(CLOCK_PROCESS_CPUTIME_ID) + (uint64_t)us * 1000;
}

void clock_sleep_ms(int ms) {
    nanosleep(&(struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L}, NULL);
}

const char *clock_timestamp(struct arena *arena) {
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return arena_strdup(arena, stamp);
}
