/* The parameters of host functions, from the debug information of a shared library. Any bytes are
 * safe to pass. */
#pragma once

#include "inspect/dwarf.h"
#include "model/signature.h"

enum { HOST_SIGNATURE_MAX_PARAMETERS = 256, HOST_SIGNATURE_MAX_UNITS = 2048 };

struct host_debug {
    struct blob library;
    LIST(struct dwarf) units; /* those that can be read, which are DWARF 2 to 4 */
};

struct host_debug host_signature_open(struct arena *arena, struct blob library);
/* Fills `kernel->parameters` for the function that the variable `pointer` points at. A reference
 * counts as the value that it refers to, and every stream is spelt "cudaStream_t". Parameters have
 * no names when the function is not defined in a unit. */
bool host_signature_describe(struct arena *arena, const struct host_debug *debug,
                             const char *pointer, struct kernel *kernel, struct error *err);
