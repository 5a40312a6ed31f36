#pragma once

#include <stddef.h>

/* Calls `work` for each index below `count`, on up to `threads` threads, and waits for all. */
void parallel_for(size_t count, size_t threads, void (*work)(void *context, size_t index),
                  void *context);
