/* Reading machine code from its bits, which takes microseconds where nvdisasm takes a second. */
#pragma once

#include "model/code.h"

/* A code section without the padding at its end: the NOPs, and the branch to itself before them. */
struct blob sass_trim(struct blob code, int arch_number);
int64_t sass_count(struct blob code, int arch_number);
