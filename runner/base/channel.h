/* Whole messages between two processes, and memory that they share. */
#pragma once

#include "base/error.h"
#include "base/layout.h"

/* Both ends are closed on exec, unless process_start passes one on. */
bool channel_pair(int ends[2], struct error *err);
/* These block, and return false when the other end is gone. */
bool channel_send(int end, const struct layout *layout, const void *value);
bool channel_receive(struct arena *arena, int end, const struct layout *layout, void *value);
/* Waits until one of the ends has a message or has closed, and returns its index; or `count` when
 * the time is up or a signal came. An end below 0 is passed over. */
size_t channel_wait(const int *ends, size_t count, int timeout_ms);

/* A file in memory of `size` zero bytes; -1 on failure. */
int shared_create(size_t size);
void *shared_map(int file, size_t size);
void shared_unmap(void *memory, size_t size);
/* The last `most` bytes that were written to it. */
const char *shared_tail(struct arena *arena, int file, size_t most);
void descriptor_close(int descriptor);
