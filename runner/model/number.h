/* The value of an expression. */
#pragma once

#include "model/scalar.h"

struct number {
    bool is_real;
    bool has_remainder; /* real because a division of integers left one */
    __int128 whole;     /* from -2^63 to 2^64 - 1, so that it holds any i64 and any u64 */
    double real;
};

struct numbers {
    LIST_FIELDS(struct number);
};

struct number number_whole(__int128 whole);
struct number number_real(double real);
double number_to_double(struct number number);
/* True for a real with no fraction too, such as 1e6. */
bool number_to_whole(struct number number, __int128 *whole);
/* Text that reads back as the same number, in an expression and in C: "16", "2.0", "1e-05". */
const char *number_text(struct arena *arena, struct number number);

/* False when the number does not fit: it is out of the type's range, or has a fraction that an
 * integer would lose. */
bool number_to_element(struct number number, enum scalar_type type, uint64_t *bits);
struct number number_from_element(enum scalar_type type, uint64_t bits);
/* An element with the digits that its type holds. */
const char *number_element_text(struct arena *arena, enum scalar_type type, uint64_t bits);
/* The least and the greatest value of an integer type. */
void number_range(enum scalar_type type, __int128 *least, __int128 *greatest);
