/* A shared library for the host: 64-bit ELF. Any bytes are safe to pass, and strings and blobs
 * point into them. */
#pragma once

#include "base/arena.h"

enum { HOST_ELF_MAX_SECTIONS = 4096 };

/* Empty when there is no such section, or the file has more sections than the limit. */
struct blob host_elf_section(struct blob library, const char *name);
/* The symbol of the function whose address the variable `pointer` starts with; else NULL. */
const char *host_elf_pointee(struct blob library, const char *pointer);
