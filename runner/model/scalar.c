#include "model/scalar.h"

#include "base/text.h"

const char *const scalar_names[] = {"unknown", "i8",  "i16", "i32",  "i64", "u8",  "u16",
                                    "u32",     "u64", "f16", "bf16", "f32", "f64", NULL};

enum scalar_type scalar_named(const char *name) {
    for (enum scalar_type type = SCALAR_I8; type <= SCALAR_F64; type++)
        if (text_equal(name, scalar_names[type]))
            return type;
    return SCALAR_UNKNOWN;
}

size_t scalar_bytes(enum scalar_type type) {
    static const size_t bytes[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
    return bytes[type];
}

bool scalar_is_float(enum scalar_type type) {
    return type >= SCALAR_F16;
}

bool scalar_is_signed_integer(enum scalar_type type) {
    return type >= SCALAR_I8 && type <= SCALAR_I64;
}

enum scalar_type scalar_integer(size_t bytes, bool is_signed) {
    for (enum scalar_type type = SCALAR_I8; type <= SCALAR_U64; type++)
        if (scalar_bytes(type) == bytes && scalar_is_signed_integer(type) == is_signed)
            return type;
    return SCALAR_UNKNOWN;
}
