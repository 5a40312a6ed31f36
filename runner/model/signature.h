/* What a module offers its caller: kernels with their parameters, and variables. */
#pragma once

#include "base/layout.h"
#include "model/object.h"

/* Scalars of one type that lie together in a struct: a field, or an array of them. */
struct member {
    const char *name;
    int64_t offset, count;
    enum scalar_type type;
};

/* A struct in device memory. It has members only when it is not one scalar type from end to end. */
struct record {
    int64_t bytes;
    LIST(struct member) members; /* without its padding; a union or a bit field is bytes */
};

struct leaves {
    LIST_FIELDS(struct leaf);
};

/* One scalar or pointer inside a parameter. Structs, arrays and vectors are flattened in order. */
struct leaf {
    const char *name; /* "x" or "shape.dims[2]" within its parameter; "" for the parameter itself */
    int64_t offset;
    bool is_pointer, is_bool; /* both for `bool *` */
    bool is_const;            /* a pointer to const */
    /* For a pointer, the scalar behind it: f32 for `float4 *`, unknown for `void *`, `T **` and
     * a struct that is not one scalar type from end to end. */
    enum scalar_type type;
    int64_t pointee_bytes; /* 16 for `float4 *`; 0 when it is unknown */
    struct record pointee;
    /* The leaves of what it points to, where that is a struct, a vector or a pointer. */
    struct leaves fields;
    enum object_kind object; /* that its type names; a tensor map may be behind a pointer */
};

struct parameter {
    const char *name;     /* NULL when it has none, or only its size is known */
    const char *spelling; /* "const float *"; NULL when only its size is known */
    int64_t bytes;
    bool is_aggregate;    /* a struct or vector by value */
    struct leaves leaves; /* empty when the type is unknown, or has no scalar form */
};

struct kernel {
    const char *symbol; /* as the driver knows it */
    const char *name;   /* as the source does: "ns::reduce<float, 8>" */
    LIST(struct parameter) parameters;
};

/* A __device__ or __constant__ variable. */
struct variable {
    const char *symbol, *name;
    int64_t bytes;
    bool is_constant;
    enum scalar_type type; /* of its elements; may be unknown */
    struct record record;  /* likewise */
};

struct signature {
    LIST(struct kernel) kernels;
    LIST(struct variable) variables;
};

extern const struct layout record_layout, signature_layout;

/* NULL when there is no kernel with that symbol. */
const struct kernel *signature_kernel(const struct signature *signature, const char *symbol);
/* Whether the leaf is the field at `path`, or lies within it. */
bool leaf_is_within(const struct leaf *leaf, const char *path);
/* The name that it binds by: "n" for "shape.n". */
const char *leaf_own_name(const struct leaf *leaf);
/* The end of a message about a `path` that none of the leaves is within. */
const char *leaves_suggest(struct arena *arena, struct leaves leaves, const char *path);
