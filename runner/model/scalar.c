#include "model/scalar.h"

#include "base/text.h"

const char *const scalar_names[] = {"unknown", "i8",  "i16",  "i32", "i64", "u8",   "u16",  "u32",
                                    "u64",     "f16", "bf16", "f32", "f64", "e4m3", "e5m2", NULL};

enum scalar_type scalar_named(const char *name) {
    for (enum scalar_type type = SCALAR_I8; type <= SCALAR_E5M2; type++)
        if (text_equal(name, scalar_names[type]))
            return type;
    return SCALAR_UNKNOWN;
}

enum scalar_type scalar_integer(size_t bytes, bool is_signed) {
    for (enum scalar_type type = SCALAR_I8; type <= SCALAR_U64; type++)
        if (scalar_bytes(type) == bytes && scalar_is_signed_integer(type) == is_signed)
            return type;
    return SCALAR_UNKNOWN;
}
