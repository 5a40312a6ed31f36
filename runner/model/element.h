/* Elements of buffers: their types, their bits, and the fills that are a function of the index.
 * This file is both C and CUDA, so that the host and the GPU cannot disagree about a value. */
#ifndef JITSCOPE_ELEMENT_H
#define JITSCOPE_ELEMENT_H

#ifdef __CUDACC__
#define ELEMENT_FUNCTION static __device__ inline
#define ELEMENT_SHARED_FUNCTION static __device__ __noinline__
typedef long long int64_t;
typedef unsigned long long uint64_t;
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define ELEMENT_FUNCTION static inline
#define ELEMENT_SHARED_FUNCTION static inline
#endif

enum scalar_type {
    SCALAR_UNKNOWN,
    SCALAR_I8,
    SCALAR_I16,
    SCALAR_I32,
    SCALAR_I64,
    SCALAR_U8,
    SCALAR_U16,
    SCALAR_U32,
    SCALAR_U64,
    SCALAR_F16,
    SCALAR_BF16,
    SCALAR_F32,
    SCALAR_F64,
    SCALAR_E4M3,
    SCALAR_E5M2,
};

ELEMENT_FUNCTION bool scalar_is_float(enum scalar_type type) {
    return type >= SCALAR_F16;
}

ELEMENT_FUNCTION bool scalar_is_fp8(enum scalar_type type) {
    return type >= SCALAR_E4M3;
}

ELEMENT_FUNCTION bool scalar_is_signed_integer(enum scalar_type type) {
    return type >= SCALAR_I8 && type <= SCALAR_I64;
}

/* 0 for SCALAR_UNKNOWN. */
ELEMENT_FUNCTION size_t scalar_bytes(enum scalar_type type) {
    return (size_t)(0x118422842184210ULL >> (4 * type) & 15); /* a digit a type, the first last */
}

/* An element travels as its bits, in the low bytes of a uint64_t. */
ELEMENT_FUNCTION uint64_t element_load(enum scalar_type type, const void *data, uint64_t index) {
    switch (scalar_bytes(type)) {
    case 1: return ((const unsigned char *)data)[index];
    case 2: return ((const unsigned short *)data)[index];
    case 4: return ((const unsigned *)data)[index];
    default: return ((const uint64_t *)data)[index];
    }
}

ELEMENT_FUNCTION void element_store(enum scalar_type type, void *data, uint64_t index,
                                    uint64_t bits) {
    switch (scalar_bytes(type)) {
    case 1: ((unsigned char *)data)[index] = (unsigned char)bits; break;
    case 2: ((unsigned short *)data)[index] = (unsigned short)bits; break;
    case 4: ((unsigned *)data)[index] = (unsigned)bits; break;
    default: ((uint64_t *)data)[index] = bits;
    }
}

/* An integer's bits, widened to 64 by its sign. */
ELEMENT_FUNCTION uint64_t element_widen(enum scalar_type type, uint64_t bits) {
    uint64_t sign =
        scalar_is_signed_integer(type) ? 1ULL << ((8 * scalar_bytes(type) - 1) & 63) : 0;
    return (bits ^ sign) - sign;
}

ELEMENT_FUNCTION float element_float_of(unsigned bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ELEMENT_FUNCTION double element_to_double(enum scalar_type type, uint64_t bits) {
    double value;
    unsigned low = (unsigned)bits << (type == SCALAR_E5M2 ? 8 : 0), half = low & 0x7fff;
    switch (type) {
    case SCALAR_F64: memcpy(&value, &bits, sizeof value); return value;
    case SCALAR_F32: return element_float_of(low);
    case SCALAR_BF16: return element_float_of(low << 16);
    case SCALAR_E4M3: /* as an f32 whose exponent is 120 too small; it has no infinity */
        value = (low & 0x7f) == 0x7f ? element_float_of(0x7fc00000)
                                     : (double)element_float_of((low & 0x7f) << 20) * 0x1p120;
        return low & 0x80 ? -value : value;
    case SCALAR_E5M2: /* the high byte of an f16 */
    case SCALAR_F16:  /* as an f32 whose exponent is 112 too small, or all ones */
        value = half >= 0x7c00 ? element_float_of(half << 13 | 0x7f800000)
                               : (double)element_float_of(half << 13) * 0x1p112;
        return low & 0x8000 ? -value : value;
    case SCALAR_U64: return (double)bits;
    default: return (double)(int64_t)element_widen(type, bits);
    }
}

/* The f32 `bits` without their low `dropped` bits, rounded to nearest even. */
ELEMENT_FUNCTION unsigned element_round_off(unsigned bits, int dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

/* For the floating-point types. */
ELEMENT_FUNCTION uint64_t element_from_double(enum scalar_type type, double value) {
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    if (type == SCALAR_F64)
        return wide;
    float single = (float)(type == SCALAR_F16 || type == SCALAR_E5M2 ? fabs(value) * 0x1p-112
                           : type == SCALAR_E4M3                     ? fabs(value) * 0x1p-120
                                                                     : value);
    unsigned bits;
    memcpy(&bits, &single, sizeof bits);
    if (type == SCALAR_F32)
        return bits;
    if (value != value)
        return scalar_is_fp8(type) ? 0x7f : 0x7fff;
    if (type == SCALAR_E4M3)
        return (fabs(value) > 464 ? 0x7f : element_round_off(bits, 20)) | (wide >> 56 & 0x80);
    if (type == SCALAR_E5M2)
        return (fabs(value) >= 61440 ? 0x7c : element_round_off(bits, 21)) | (wide >> 56 & 0x80);
    if (type == SCALAR_BF16)
        return element_round_off(bits, 16);
    return (fabs(value) >= 65520 ? 0x7c00 : element_round_off(bits, 13)) | (wide >> 48 & 0x8000);
}

enum pattern_kind {
    PATTERN_CONSTANT,    /* the bits in `first` */
    PATTERN_REALS,       /* random in [low, high) */
    PATTERN_INTEGERS,    /* random in [first, first + span); a span of 0 is 2^64 */
    PATTERN_IOTA,        /* 0, 1, 2, ... */
    PATTERN_PERMUTATION, /* of 0 to span - 1 */
    PATTERN_NORMAL,      /* with mean 0 and deviation 1 */
};

struct pattern {
    enum pattern_kind kind;
    enum scalar_type type;
    uint64_t seed, first, span;
    double low, high;
};

ELEMENT_FUNCTION uint64_t pattern_random(uint64_t seed, uint64_t index) {
    uint64_t x = seed + index * 0x9e3779b97f4a7c15ULL;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
    return x ^ x >> 31;
}

/* A Feistel network shuffles the next power of four; a result out of range goes round again. */
ELEMENT_FUNCTION uint64_t pattern_permute(uint64_t seed, uint64_t count, uint64_t index) {
    int half = 1;
    while (count > 1ULL << 2 * half)
        half++;
    uint64_t mask = (1ULL << half) - 1;
    do {
        for (uint64_t round = 0; round < 4; round++) {
            uint64_t right = index & mask;
            index = right << half | ((index >> half ^ pattern_random(seed + round, right)) & mask);
        }
    } while (index >= count);
    return index;
}

/* 24 random bits, so that f32 and f64 buffers hold the same values in [0, 1). */
ELEMENT_FUNCTION uint64_t pattern_real(const struct pattern *pattern, uint64_t random) {
    double unit = (double)(unsigned)(random >> 40) * 0x1p-24;
    uint64_t bits =
        element_from_double(pattern->type, fma(unit, pattern->high - pattern->low, pattern->low));
    double rounded = element_to_double(pattern->type, bits);
    if (rounded >= pattern->high && rounded != 0) /* take the next value down */
        bits = rounded > 0 ? bits - 1 : bits + 1;
    return bits;
}

/* Marsaglia's polar method, rounded to a float so that f32 and f64 buffers hold the same values. */
ELEMENT_FUNCTION double pattern_normal(uint64_t random) {
    for (;; random = pattern_random(random, 1)) {
        double x = (double)(unsigned)(random >> 40) * 0x1p-23 - 1;
        double y = (double)(unsigned)(random & 0xffffff) * 0x1p-23 - 1, square = x * x + y * y;
        if (square > 0 && square < 1)
            return (float)(x * sqrt(-2 * log(square) / square));
    }
}

/* The bits of element `index`. */
ELEMENT_FUNCTION uint64_t pattern_at(const struct pattern *pattern, uint64_t index) {
    uint64_t random = pattern_random(pattern->seed, index), whole = index;
    if (pattern->kind == PATTERN_CONSTANT)
        return pattern->first;
    if (pattern->kind == PATTERN_REALS)
        return pattern_real(pattern, random);
    if (pattern->kind == PATTERN_NORMAL)
        return element_from_double(pattern->type, pattern_normal(random));
    if (pattern->kind == PATTERN_INTEGERS)
        whole = pattern->first + (pattern->span ? random % pattern->span : random);
    if (pattern->kind == PATTERN_PERMUTATION)
        whole = pattern_permute(pattern->seed, pattern->span, index);
    return scalar_is_float(pattern->type)
               ? element_from_double(pattern->type, (double)(int64_t)whole)
               : whole;
}

#endif
