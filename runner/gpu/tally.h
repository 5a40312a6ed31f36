/* What jitscope's own kernels do with one element, and what they and the host pass each other. This
 * file is both C and CUDA, so that the checks can be tested without a GPU. */
#ifndef JITSCOPE_TALLY_H
#define JITSCOPE_TALLY_H

#ifndef __CUDACC__
#include "model/element.h"
#endif

enum { SUPPORT_THREADS = 256, BINADES = 2048 };

#define LARGEST_DOUBLE 0x1.fffffffffffffp1023

/* In host memory that the GPU can see. */
struct gate {
    unsigned opened;     /* the host writes a gate's ticket here to open it */
    unsigned timed_out;  /* a gate that gives up writes its ticket here */
    uint64_t cycles, ns; /* of the last spin */
    uint64_t pause_ns;   /* the longest for which that was not running */
};

/* Elements in device memory: a plain array; or, with a `run`, that many together every `stride`
 * bytes, as one field of an array of structs lies. */
struct view {
    uint64_t data;
    enum scalar_type type;
    uint64_t run, stride;
};

ELEMENT_FUNCTION uint64_t view_address(const struct view *view, uint64_t index) {
    uint64_t runs = view->run ? index / view->run : 0;
    return view->data + runs * view->stride + (index - runs * view->run) * scalar_bytes(view->type);
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
ELEMENT_FUNCTION uint64_t view_load(const struct view *view, uint64_t index) {
    return element_load(view->type, (const void *)view_address(view, index), 0);
}

ELEMENT_FUNCTION void view_store(const struct view *view, uint64_t index, uint64_t bits) {
    element_store(view->type, (void *)view_address(view, index), 0, bits);
}

/* An element's noise is kept as the upper half of a double, which has the range of any type. */
ELEMENT_FUNCTION unsigned *noise_at(uint64_t noise, uint64_t index) {
    return (unsigned *)noise + index;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* How far an element may be from the expected one. See tolerance_allowed. */
struct tolerance {
    double rtol, atol;
    double rms;                /* of what the reference wrote */
    double epsilon, least_ulp; /* the unit in the last place is |value| * epsilon, or the least */
    bool adapts;               /* to each element; else the two above are all */
    /* The usual size of the elements: of those below `split`, and of the rest. */
    double split, small_scale, scale;
    double sentinel; /* the largest magnitude, which may be a mask's */
    double typical_noise;
    double most_noises, least_noises; /* the multiples of an element's noise that are allowed */
    /* A lean is rounding up to these multiples of an element's size, its value and its noise. */
    double lean_size, lean_value, lean_noise;
};

struct survey {
    struct view got, expected;
    struct view before;   /* what the buffer held before the run; without data when unknown */
    uint64_t noise;       /* see noise_at; or 0 */
    uint64_t first, end;  /* the elements to look at */
    bool only_written;    /* pass over those where `expected` is `before` */
    double defined_below; /* unless 0, and those where it and its noise come to no less */
    bool repeats;         /* `got` is another launch of the reference itself */
    struct tolerance tolerance;
};

/* One element of a survey. */
struct element {
    uint64_t got_bits, expected_bits;
    double got, expected, noise;
    double update; /* what the run added to it; or `expected`, when that is not known */
    bool written;
};

enum { LEAN_UP, LEAN_OUTWARD, LEAN_ALONG_UPDATE, LEANS };

/* What one block, or in the end all of them, found. */
struct tally {
    double sum, squares, largest; /* of the finite elements of `got` */
    double max_abs, max_rel, max_ulp, max_scaled;
    /* Sums over the elements, each in units of its tolerance: the errors in each direction, their
     * squares, what rounding explains, and the sizes of the values and of the updates. */
    double lean[LEANS], lean_squares, lean_rounding, lean_values, lean_updates;
    uint64_t whole_sum, finite, nonzero, nans;
    uint64_t different, mismatches;
    uint64_t first, last; /* the positions of the first and the last mismatch */
};

ELEMENT_FUNCTION void tally_merge(struct tally *into, const struct tally *other) {
    if (other->mismatches && (!into->mismatches || other->first < into->first))
        into->first = other->first;
    if (other->last > into->last)
        into->last = other->last;
    into->sum += other->sum;
    into->squares += other->squares;
    into->largest = fmax(into->largest, other->largest);
    into->max_abs = fmax(into->max_abs, other->max_abs);
    into->max_rel = fmax(into->max_rel, other->max_rel);
    into->max_ulp = fmax(into->max_ulp, other->max_ulp);
    into->max_scaled = fmax(into->max_scaled, other->max_scaled);
    for (int way = 0; way < LEANS; way++)
        into->lean[way] += other->lean[way];
    into->lean_squares += other->lean_squares;
    into->lean_rounding += other->lean_rounding;
    into->lean_values += other->lean_values;
    into->lean_updates += other->lean_updates;
    into->whole_sum += other->whole_sum;
    into->finite += other->finite;
    into->nonzero += other->nonzero;
    into->nans += other->nans;
    into->different += other->different;
    into->mismatches += other->mismatches;
}

/* One copy of each of these is quicker to compile than several. */
ELEMENT_SHARED_FUNCTION double quotient(double a, double b) {
    return a / b;
}

ELEMENT_SHARED_FUNCTION double view_value(const struct view *view, uint64_t index, uint64_t *bits) {
    *bits = view_load(view, index);
    return element_to_double(view->type, *bits);
}

/* False for an element that the survey passes over. */
ELEMENT_FUNCTION bool survey_element(const struct survey *survey, uint64_t index,
                                     struct element *element) {
    element->got = view_value(&survey->got, index, &element->got_bits);
    element->expected = view_value(&survey->expected, index, &element->expected_bits);
    element->noise = element_to_double(
        SCALAR_F64, survey->noise ? (uint64_t)*noise_at(survey->noise, index) << 32 : 0);
    element->update = element->expected;
    element->written = true;
    if (survey->before.data) {
        uint64_t bits;
        double before = view_value(&survey->before, index, &bits);
        element->written = survey->before.type == survey->expected.type
                               ? bits != element->expected_bits
                               : before != element->expected;
        element->update -= fabs(before) <= LARGEST_DOUBLE ? before : 0;
    }
    return (element->written || !survey->only_written) &&
           (survey->defined_below == 0 ||
            fabs(element->expected) + element->noise < survey->defined_below);
}

/* An update in place is smaller than the value; what overwrites a buffer mostly is not. */
ELEMENT_FUNCTION double element_size(const struct element *element) {
    return fmin(fabs(element->expected), fabs(element->update));
}

ELEMENT_FUNCTION double tolerance_scale(const struct tolerance *tolerance, double size) {
    return !tolerance->adapts        ? tolerance->rms
           : size < tolerance->split ? tolerance->small_scale
                                     : tolerance->scale;
}

ELEMENT_FUNCTION double tolerance_allowed(const struct survey *survey,
                                          const struct element *element) {
    const struct tolerance *tolerance = &survey->tolerance;
    double value = fabs(element->expected), size = element_size(element);
    double scale = tolerance_scale(tolerance, size);
    double noise = fmax(element->noise, value * tolerance->epsilon) + tolerance->typical_noise;
    /* A race is in the noise too, so against itself the reference gets no atol from its masks. */
    bool is_strict = tolerance->adapts && survey->repeats;
    double allowed =
        tolerance->rtol * value + (is_strict ? tolerance->rtol * scale : tolerance->atol);
    if (tolerance->adapts)
        allowed = fmin(allowed, tolerance->rtol * (size + scale) + tolerance->most_noises * noise);
    return fmax(allowed, tolerance->least_noises * noise);
}

ELEMENT_FUNCTION void tally_lean(struct tally *tally, const struct tolerance *tolerance,
                                 const struct element *element, double allowed) {
    double weight = quotient(1, allowed), error = (element->got - element->expected) * weight;
    double value = fabs(element->expected);
    if (!element->written || value == 0 || !(fabs(error) <= 1) ||
        (value == tolerance->sentinel && error == 0))
        return;
    tally->lean[LEAN_UP] += error;
    tally->lean[LEAN_OUTWARD] += element->expected < 0 ? -error : error;
    tally->lean[LEAN_ALONG_UPDATE] += element->update < 0 ? -error : error;
    tally->lean_squares += error * error;
    tally->lean_rounding += weight * (tolerance->lean_size * element_size(element) +
                                      fmax(tolerance->lean_value * value, tolerance->least_ulp) +
                                      tolerance->lean_noise * fmin(element->noise, allowed));
    tally->lean_values += weight * value;
    tally->lean_updates += weight * fabs(element->update);
}

/* NaN agrees with NaN, and 0 with -0; but only the same bits are no difference. */
ELEMENT_FUNCTION void tally_element(struct tally *tally, const struct survey *survey,
                                    uint64_t index, const struct element *element) {
    const struct tolerance *tolerance = &survey->tolerance;
    double got = element->got, expected = element->expected, error = fabs(got - expected);
    bool agrees = got == expected || (got != got && expected != expected);
    if (!scalar_is_float(survey->got.type) && !scalar_is_float(survey->expected.type)) {
        /* A double cannot tell large 64-bit integers apart. */
        uint64_t a = element_widen(survey->got.type, element->got_bits);
        uint64_t b = element_widen(survey->expected.type, element->expected_bits);
        agrees = agrees && a == b;
        error = error < 0x1p62 ? fabs((double)(int64_t)(a - b)) : error;
        tally->whole_sum += a;
    }
    tally->nans += got != got;
    if (fabs(got) <= LARGEST_DOUBLE) {
        tally->sum += got;
        tally->squares += got * got;
        tally->largest = fmax(tally->largest, fabs(got));
        tally->finite++;
        tally->nonzero += got != 0;
    }
    double allowed = tolerance_allowed(survey, element);
    if (tolerance->adapts)
        tally_lean(tally, tolerance, element, allowed);
    tally->different += survey->got.type == survey->expected.type
                            ? element->got_bits != element->expected_bits
                            : !agrees;
    if (agrees)
        return;
    if (error <= LARGEST_DOUBLE) {
        uint64_t exponent = element_from_double(SCALAR_F64, expected) & 0x7ffULL << 52;
        double ulp = element_to_double(SCALAR_F64, exponent) * tolerance->epsilon;
        double scale = tolerance_scale(tolerance, element_size(element));
        tally->max_abs = fmax(tally->max_abs, error);
        tally->max_rel =
            fmax(tally->max_rel, expected != 0 ? quotient(error, fabs(expected)) : 0.0);
        tally->max_ulp = fmax(tally->max_ulp, quotient(error, fmax(ulp, tolerance->least_ulp)));
        tally->max_scaled = fmax(tally->max_scaled, quotient(error, fmax(fabs(expected), scale)));
        if (error <= allowed)
            return;
    }
    tally->first = tally->mismatches++ ? tally->first : index;
    tally->last = index;
}

/* How many of a survey's elements lie between each power of two and the next. */
struct census {
    unsigned long long sizes[BINADES], noises[BINADES];
};

/* 0 for zero, and the last for infinity and NaN. */
ELEMENT_FUNCTION unsigned census_binade(double value) {
    return (unsigned)(element_from_double(SCALAR_F64, value) >> 52) % BINADES;
}

ELEMENT_FUNCTION unsigned census_size_binade(const struct survey *survey,
                                             const struct element *element) {
    bool is_sentinel = fabs(element->expected) == survey->tolerance.sentinel;
    return is_sentinel ? 0 : census_binade(element_size(element));
}

/* Raises the element's noise to its distance from the expected one. */
ELEMENT_FUNCTION void noise_widen(const struct survey *survey, uint64_t index,
                                  const struct element *element) {
    double distance = element->got == element->expected ? 0 : element->got - element->expected;
    unsigned bits = (unsigned)(element_from_double(SCALAR_F64, distance) >> 32) & 0x7fffffff;
    bits = bits < 0x7ff00000 ? bits : 0x7ff00000;
    if (bits > *noise_at(survey->noise, index))
        *noise_at(survey->noise, index) = bits;
}

/* Moves a floating-point element by a unit in the last place, up or down at random. Zeros, the
 * largest numbers and what is not finite stay. */
ELEMENT_FUNCTION void view_nudge(const struct view *view, uint64_t index, uint64_t seed) {
    uint64_t bits;
    double value = fabs(view_value(view, index, &bits));
    if (value > 0 && value + fabs(element_to_double(view->type, bits + 1)) <= LARGEST_DOUBLE)
        view_store(view, index, pattern_random(seed, index) & 1 ? bits + 1 : bits - 1);
}

/* One comparison of a bitonic sort in which all ascend, so that any count will do. */
ELEMENT_FUNCTION void view_order(const struct view *view, uint64_t index, uint64_t count,
                                 uint64_t mask) {
    uint64_t other = index ^ mask, sign = 1ULL << ((8 * scalar_bytes(view->type) - 1) & 63);
    if (other < index || other >= count)
        return;
    uint64_t bits[2], keys[2];
    for (int side = 0; side < 2; side++) {
        view_value(view, side ? other : index, &bits[side]);
        bool is_float = scalar_is_float(view->type);
        keys[side] = is_float && (bits[side] & sign)                    ? ~bits[side] & (sign - 1)
                     : is_float || scalar_is_signed_integer(view->type) ? bits[side] ^ sign
                                                                        : bits[side];
    }
    if (keys[1] < keys[0]) {
        view_store(view, index, bits[1]);
        view_store(view, other, bits[0]);
    }
}

/* What one launch digests. */
enum { DIGEST_RANGES = 8 };
struct range {
    uint64_t data, bytes;
};
struct ranges {
    struct range items[DIGEST_RANGES];
};

/* A digest is the sum of these over the words, so that threads may add in any order. */
ELEMENT_FUNCTION uint64_t digest_word(uint64_t offset, uint64_t word) {
    return pattern_random(word, offset);
}

#endif
