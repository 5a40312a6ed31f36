/* Advisory locks between processes, of any user. */
#pragma once

#include <stdbool.h>

/* Opens the lock's file, making it if need be. Returns -1 when that cannot be done. */
int lock_open(const char *path);
/* False only while another process holds it. */
bool lock_try(int lock);
void lock_close(int lock);
