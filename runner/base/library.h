/* Shared libraries opened at run time. A library's calls are listed once, in an X macro whose
 * rows are X(return type, name, (parameters)):
 *
 *     struct nvrtc { NVRTC_CALLS(LIBRARY_POINTER) };
 *     #define SYMBOL(type, name, parameters) {#name, offsetof(struct nvrtc, name)},
 *     static const struct library_symbol symbols[] = {NVRTC_CALLS(SYMBOL)};
 */
#pragma once

#include "base/error.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LIBRARY_POINTER(type, name, parameters) type(*name) parameters;

struct library_symbol {
    const char *name;
    size_t offset;
};

/* `name` is a path, or a name for the loader to search. The library is never closed. The error's
 * code is ERROR_NOT_FOUND when there is no such library, as against one that does not load. */
void *library_open(const char *name, struct error *err);
/* Fills the function pointers of `table`. A missing symbol is an error, unless `err` is NULL: then
 * its pointer is NULL and the rest are still filled. */
bool library_bind(void *library, const struct library_symbol *symbols, size_t count, void *table,
                  struct error *err);
