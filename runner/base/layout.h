/* A struct's fields, described once. The description drives its binary form (here), which workers
 * and the build cache use, and its JSON form (model/json.h).
 *
 *     #define SELF struct load
 *     LAYOUT(load_layout, FIELD(NUMBER, ns), FIELD_OF(OBJECT, code, code_layout));
 *     #undef SELF
 */
#pragma once

#include "base/text.h"

enum field_kind {
    FIELD_BOOL,
    FIELD_INT,      /* int64_t */
    FIELD_NUMBER,   /* double; NaN is "not measured" */
    FIELD_STRING,   /* const char *, or NULL */
    FIELD_ENUM,     /* `detail` is its NULL-terminated names */
    FIELD_INTERVAL, /* double[2] */
    FIELD_SHAPE,    /* int64_t[3] */
    FIELD_STRINGS,  /* struct strings */
    FIELD_DOUBLES,  /* struct doubles */
    FIELD_PAIRS,    /* struct pairs */
    FIELD_VALUES,   /* struct pairs, whose values JSON shows as numbers where they are numbers */
    FIELD_STRUCT,   /* a member struct; `detail` is its layout */
    FIELD_OBJECT,   /* a pointer to a struct, or NULL */
    FIELD_LIST,     /* a LIST of structs */
    FIELD_BLOB,     /* struct blob; binary form only */
    FIELD_RAW,      /* any member without pointers, byte for byte; binary form only */
};

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset, size;
    const void *detail;
    bool required; /* a string that JSON may not leave out */
};

struct layout {
    size_t size;
    const struct field *fields;
    size_t count;
};

struct pair {
    const char *name, *value;
};

struct pairs {
    LIST_FIELDS(struct pair);
};

/* What every LIST looks like to code that does not know its items. Copy it in and out. */
struct any_list {
    LIST_FIELDS(char);
};

#define FIELD_AS(name, kind, member, detail)                                                       \
    { name, FIELD_##kind, offsetof(SELF, member), sizeof(((SELF *)0)->member), detail }
#define FIELD(kind, member) FIELD_AS(#member, kind, member, NULL)
#define FIELD_OF(kind, member, detail) FIELD_AS(#member, kind, member, &(detail))
#define FIELD_REQUIRED(member)                                                                     \
    { #member, FIELD_STRING, offsetof(SELF, member), sizeof(char *), NULL, true }
#define LAYOUT(name, ...)                                                                          \
    const struct layout name = {sizeof(SELF), (const struct field[]){__VA_ARGS__},                 \
                                sizeof((const struct field[]){__VA_ARGS__}) /                      \
                                    sizeof(struct field)}

/* The value of the first pair called `name`, or NULL. */
const char *pairs_get(struct pairs pairs, const char *name);
/* "a=1<separator>b=2". */
const char *pairs_join(struct arena *arena, struct pairs pairs, const char *separator);

/* A zeroed struct whose NUMBER and INTERVAL fields are NaN, in member structs too. */
void *layout_new(struct arena *arena, const struct layout *layout) __attribute__((returns_nonnull));
void layout_clear(const struct layout *layout, void *value);

/* The binary form is for this executable on this machine only. */
void layout_pack(struct text *out, const struct layout *layout, const void *value);
/* Copies everything into `arena`, with a NUL after each blob. False when the bytes are damaged. */
bool layout_unpack(struct arena *arena, struct blob bytes, const struct layout *layout,
                   void *value);
/* A deep copy in `arena`; NULL for NULL. */
void *layout_copy(struct arena *arena, const struct layout *layout, const void *value);
