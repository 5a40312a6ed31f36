/* The types that buffers and kernel arguments are made of. */
#pragma once

#include "base/arena.h"

enum scalar_type {
    SCALAR_UNKNOWN,
    SCALAR_I8,
    SCALAR_I16,
    SCALAR_I32,
    SCALAR_I64,
    SCALAR_U8,
    SCALAR_U16,
    SCALAR_U32,
    SCALAR_U64,
    SCALAR_F16,
    SCALAR_BF16,
    SCALAR_F32,
    SCALAR_F64,
};

/* By type: "unknown", "i8", ... "f64", then NULL. */
extern const char *const scalar_names[];

/* SCALAR_UNKNOWN when `name` is none of them. */
enum scalar_type scalar_named(const char *name);
size_t scalar_bytes(enum scalar_type type);
bool scalar_is_float(enum scalar_type type);
bool scalar_is_signed_integer(enum scalar_type type);
/* The integer type of that size, or SCALAR_UNKNOWN. */
enum scalar_type scalar_integer(size_t bytes, bool is_signed);
