#include "base/units.h"

#include <math.h>

static const char *three_digits(struct arena *arena, double value, const char *suffix) {
    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    return arena_printf(arena, "%.*f%s", decimals, value, suffix);
}

const char *units_duration(struct arena *arena, double ns) {
    static const char *const units[] = {" µs", " ms", " s"};
    if (isnan(ns))
        return "-";
    double value = ns / 1000;
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return three_digits(arena, value, units[unit]);
}

const char *units_bytes(struct arena *arena, double bytes) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    if (isnan(bytes))
        return "-";
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return unit ? three_digits(arena, bytes, units[unit]) : arena_printf(arena, "%.0f B", bytes);
}

const char *units_factor(struct arena *arena, double factor) {
    return isnan(factor) ? "-" : three_digits(arena, factor, "x");
}

const char *units_cuda_version(struct arena *arena, int64_t version) {
    return arena_printf(arena, "%d.%d", (int)(version / 1000), (int)(version % 1000 / 10));
}

const char *units_plural(double count) {
    return count == 1 ? "" : "s";
}

const char *units_count(struct arena *arena, int64_t count, const char *noun) {
    return arena_printf(arena, "%lld %s%s", (long long)count, noun, units_plural((double)count));
}
