/* The code that follows a source in a host library: an exported function for each kernel and each
 * call, as model/build.h describes them. */
#pragma once

#include "compile/link_list.h"

/* What messages call the code that all entries share. */
#define ENTRIES_SUPPORT_FILE "jitscope_entries.cuh"

/* The exported name of entry `index`. Kernels come first. */
const char *entries_symbol(struct arena *arena, size_t index);
/* The variable that holds the address of the function behind a call's entry. */
const char *entries_target(struct arena *arena, size_t index);
/* Entry `index` is on line `index + 2` of KERNEL_NAMES_FILE. */
const char *entries_source(struct arena *arena, struct strings kernels, struct strings calls,
                           struct link_list link);
/* A version script that hides all else, so that no library binds to another's symbols. */
extern const char entries_version_script[];
