/* Bits, as an experiment spells them. */
#pragma once

#include "model/object.h"

/* The shortest number that reads back as these very bits, or NULL: a NaN has none. */
const char *literals_number(struct arena *arena, enum scalar_type type, uint64_t bits);
/* As hex(), over several lines if need be. It is for an item of a list at the top level. */
const char *literals_hex(struct arena *arena, struct blob bytes);
/* A texture or a surface over `place`, such as "x + 64". */
const char *literals_object(struct arena *arena, const struct object *object, const char *place);
/* The type in which the bits of a scalar read as an ordinary number, or SCALAR_UNKNOWN. */
enum scalar_type literals_guess_type(size_t bytes, uint64_t bits);
