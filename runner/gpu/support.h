/* What jitscope's own kernels (support.cu) and the host pass each other. Both C and CUDA. */
#ifndef JITSCOPE_SUPPORT_H
#define JITSCOPE_SUPPORT_H

#ifndef __CUDACC__
#include "model/element.h"
#endif

enum { SUPPORT_THREADS = 256 };

/* In host memory that the GPU can see. */
struct gate {
    unsigned opened;     /* the host writes a gate's ticket here to open it */
    unsigned timed_out;  /* a gate that gives up writes its ticket here */
    uint64_t cycles, ns; /* of the last spin */
};

struct survey {
    uint64_t got, expected; /* device addresses */
    enum scalar_type got_type, expected_type;
    bool only_different; /* sum and count only what differs */
    uint64_t first, end; /* the elements to look at */
    double rtol, atol, scale;
    double epsilon,
        least_ulp; /* the unit in the last place is |expected| * epsilon, or the least */
};

/* What one block, or in the end all of them, found. */
struct tally {
    double sum, squares; /* of the finite elements of `got` */
    double max_abs, max_rel, max_ulp, max_scaled;
    uint64_t whole_sum, finite, nonzero;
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
    into->max_abs = fmax(into->max_abs, other->max_abs);
    into->max_rel = fmax(into->max_rel, other->max_rel);
    into->max_ulp = fmax(into->max_ulp, other->max_ulp);
    into->max_scaled = fmax(into->max_scaled, other->max_scaled);
    into->whole_sum += other->whole_sum;
    into->finite += other->finite;
    into->nonzero += other->nonzero;
    into->different += other->different;
    into->mismatches += other->mismatches;
}

/* Adds element `index`, given the bits of both sides. NaN agrees with NaN. */
ELEMENT_FUNCTION void tally_element(struct tally *tally, const struct survey *survey,
                                    uint64_t index, uint64_t got_bits, uint64_t expected_bits) {
    double got = element_to_double(survey->got_type, got_bits);
    double expected = element_to_double(survey->expected_type, expected_bits);
    double error = fabs(got - expected);
    bool same = got == expected || (got != got && expected != expected);
    if (!scalar_is_float(survey->got_type) && !scalar_is_float(survey->expected_type)) {
        /* A double cannot tell large 64-bit integers apart. */
        uint64_t a = element_widen(survey->got_type, got_bits);
        uint64_t b = element_widen(survey->expected_type, expected_bits);
        same = same && a == b;
        error = error < 0x1p62 ? fabs((double)(int64_t)(a - b)) : error;
        tally->whole_sum += a;
    }
    if (!(same && survey->only_different) && fabs(got) <= 0x1.fffffffffffffp1023) {
        tally->sum += got;
        tally->squares += got * got;
        tally->finite++;
        tally->nonzero += got != 0;
    }
    if (same)
        return;
    tally->different++;
    bool finite = error <= 0x1.fffffffffffffp1023;
    if (finite) {
        uint64_t exponent = element_from_double(SCALAR_F64, expected) & 0x7ffULL << 52;
        double ulp = element_to_double(SCALAR_F64, exponent) * survey->epsilon;
        tally->max_abs = fmax(tally->max_abs, error);
        tally->max_rel = fmax(tally->max_rel, expected != 0 ? error / fabs(expected) : 0.0);
        tally->max_ulp = fmax(tally->max_ulp, error / fmax(ulp, survey->least_ulp));
        tally->max_scaled = fmax(tally->max_scaled, error / fmax(fabs(expected), survey->scale));
    }
    if (finite && error <= survey->atol + survey->rtol * fabs(expected))
        return;
    tally->first = tally->mismatches++ ? tally->first : index;
    tally->last = index;
}

#endif
