/* What an nvcc build depends on besides the headers that it read: for the cache. Nothing here runs
 * a program. */
#pragma once

#include "compile/compilers.h"
#include "prepare/headers.h"

/* Adds to a cache key the environment that nvcc obeys, and the identity of the programs it runs. */
void nvcc_inputs_identify(struct text *key, const struct compiler *nvcc, struct strings options);
/* Records each of the user's paths where a new file would change what an #include finds. */
void nvcc_inputs_probe(struct headers *headers, struct blob source, struct strings options);
/* Whether the build may differ though the key and the recorded files do not. */
bool nvcc_inputs_are_hidden(const struct headers *headers, struct blob source,
                            struct strings options);
