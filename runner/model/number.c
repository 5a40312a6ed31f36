#include "model/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct number number_whole(__int128 whole) {
    return (struct number){.whole = whole};
}

struct number number_real(double real) {
    return (struct number){.is_real = true, .real = real};
}

double number_to_double(struct number number) {
    return number.is_real ? number.real : (double)number.whole;
}

bool number_to_whole(struct number number, __int128 *whole) {
    if (number.is_real &&
        !(number.real == floor(number.real) && number.real >= -0x1p63 && number.real < 0x1p64))
        return false;
    *whole = number.is_real ? (__int128)number.real : number.whole;
    return true;
}

const char *number_text(struct arena *arena, struct number number) {
    if (!number.is_real)
        return number.whole < 0 ? arena_printf(arena, "%" PRId64, (int64_t)number.whole)
                                : arena_printf(arena, "%" PRIu64, (uint64_t)number.whole);
    char text[40];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number.real);
        if (strtod(text, NULL) == number.real)
            break;
    }
    return arena_printf(arena, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

void number_range(enum scalar_type type, __int128 *least, __int128 *greatest) {
    __int128 values = (__int128)1 << 8 * scalar_bytes(type);
    *least = scalar_is_signed_integer(type) ? -values / 2 : 0;
    *greatest = *least + values - 1;
}

bool number_to_element(struct number number, enum scalar_type type, uint64_t *bits) {
    if (scalar_is_float(type)) {
        double real = number_to_double(number);
        *bits = element_from_double(type, real);
        return !isfinite(real) || isfinite(element_to_double(type, *bits));
    }
    __int128 whole, least, greatest;
    number_range(type, &least, &greatest);
    if (!number_to_whole(number, &whole) || whole < least || whole > greatest)
        return false;
    *bits = (uint64_t)whole & (uint64_t)(greatest - least);
    return true;
}

struct number number_from_element(enum scalar_type type, uint64_t bits) {
    if (scalar_is_float(type))
        return number_real(element_to_double(type, bits));
    return number_whole(type == SCALAR_U64 ? (__int128)bits : (int64_t)element_widen(type, bits));
}

const char *number_element_text(struct arena *arena, enum scalar_type type, uint64_t bits) {
    struct number number = number_from_element(type, bits);
    if (!number.is_real || type == SCALAR_F64)
        return number_text(arena, number);
    return arena_printf(arena, "%.*g", type == SCALAR_F32 ? 9 : 5, number.real);
}
