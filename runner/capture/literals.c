#include "capture/literals.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/number.h"

const char *literals_number(struct arena *arena, enum scalar_type type, uint64_t bits) {
    enum { MOST_DIGITS = 17 };
    struct number number = number_from_element(type, bits);
    if (!scalar_is_float(type))
        return number_text(arena, number);
    double real = number_to_double(number);
    for (int digits = 1; digits <= MOST_DIGITS && isfinite(real) && (real != 0 || !bits);
         digits++) {
        struct number rounded =
            number_real(strtod(arena_printf(arena, "%.*g", digits, real), NULL));
        uint64_t again;
        if (number_to_element(rounded, type, &again) && again == bits)
            return number_text(arena, rounded);
    }
    return NULL;
}

const char *literals_hex(struct arena *arena, struct blob bytes) {
    enum { IN_A_GROUP = 8, IN_A_LINE = 32 };
    struct text text = {.arena = arena};
    text_add(&text, "hex(");
    for (size_t i = 0; i < bytes.size; i++)
        text_printf(&text, "%s%02x",
                    !i || i % IN_A_GROUP ? ""
                    : i % IN_A_LINE      ? " "
                                         : "\n        ",
                    (unsigned char)bytes.data[i]);
    text_add(&text, ")");
    return text_string(&text);
}

const char *literals_object(struct arena *arena, const struct object *object, const char *place) {
    static const char *const edges[] = {EDGE_NAMES};
    bool is_texture = object->kind == OBJECT_TEXTURE;
    struct text text = {.arena = arena};
    text_printf(&text, "{%s: %s, type: %s, size: [", is_texture ? "texture" : "surface", place,
                scalar_names[object->type]);
    for (int64_t axis = 0; axis < object->rank; axis++)
        text_printf(&text, "%s%" PRId64, axis ? ", " : "", object->size[axis]);
    text_add(&text, "]");
    if (object->channels > 1)
        text_printf(&text, ", channels: %" PRId64, object->channels);
    if (object->stride_bytes[0])
        text_printf(&text, ", pitch: %" PRId64, object->stride_bytes[0]);
    if (is_texture && object->rank == 1)
        text_printf(&text, ", memory: %s", object->in_array ? "array" : "linear");
    if (is_texture && object->edge != EDGE_CLAMP)
        text_printf(&text, ", edge: %s", edges[object->edge]);
    text_printf(&text, "%s%s%s}", object->filters ? ", filter: linear" : "",
                object->normalized_coordinates ? ", normalized: true" : "",
                object->normalized_values ? ", read: normalized" : "");
    return text_string(&text);
}

enum scalar_type literals_guess_type(size_t bytes, uint64_t bits) {
    enum scalar_type whole = scalar_integer(bytes, true);
    if (bytes < sizeof(float) || !whole)
        return whole;
    enum scalar_type real = bytes == sizeof(float) ? SCALAR_F32 : SCALAR_F64;
    double size = fabs(element_to_double(real, bits));
    if (size > 1e-12 && size < 1e12)
        return real;
    return fabs(number_to_double(number_from_element(whole, bits))) < 0x1p32 ? whole
                                                                             : SCALAR_UNKNOWN;
}
