#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Monotonic, and the same in every process of this machine. */
uint64_t clock_now_ns(void);
double clock_since_ns(uint64_t start_ns);
/* CPU time of this process and of the children that it has waited for. */
uint64_t clock_cpu_ns(void);
void clock_sleep_ms(int ms);
/* Now, as "2025-01-31T09:30:00Z". */
const char *clock_timestamp(struct arena *arena);
