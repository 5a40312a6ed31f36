/* The scalar types by name and by size. */
#pragma once

#include "base/arena.h"
#include "model/element.h"

/* By type: "unknown", "i8", ... "e5m2", then NULL. */
extern const char *const scalar_names[];

/* SCALAR_UNKNOWN when `name` is none of them. */
enum scalar_type scalar_named(const char *name);
/* The integer type of that size, or SCALAR_UNKNOWN. */
enum scalar_type scalar_integer(size_t bytes, bool is_signed);
