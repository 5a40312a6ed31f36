/* Telling C++ declarations apart without understanding them: where each ends, what it names, and
 * whether it is for the device. */
#pragma once

#include "prepare/tokens.h"

enum declaration_kind {
    DECLARATION_VARIABLE,
    DECLARATION_FUNCTION,
    DECLARATION_TYPE,      /* class, enumeration, typedef or alias, of a namespace too */
    DECLARATION_USING,     /* using a::b; */
    DECLARATION_DIRECTIVE, /* using namespace a; */
    DECLARATION_ASSERTION,
    DECLARATION_FRAME, /* `namespace a {`, `extern "C" {`, their `}`, and `public:` */
};

struct declarations {
    LIST_FIELDS(struct declaration);
};

struct declaration {
    enum declaration_kind kind;
    const struct token *first, *end;
    struct strings names;
    const char *owner;              /* the X of a name written X::f, or NULL */
    const struct token *parameters; /* a function's "(" */
    const struct token *body;       /* a function's "{" or the ":" before it, or NULL */
    struct declarations members;    /* of a class */
    bool is_kernel, is_device, is_constexpr, is_const;
    bool is_operator, is_destructor, is_virtual;
    bool is_defaulted; /* = default, = delete or = 0 */
};

/* Every token is in exactly one of the declarations. */
struct declarations declarations_read(struct arena *arena, struct tokens tokens);
