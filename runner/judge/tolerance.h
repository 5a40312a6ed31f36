/* How closely outputs must agree, from their types and from what was measured of the reference. */
#pragma once

#include "gpu/tally.h"
#include "model/launch.h"

/* What is known of one part of a reference's buffer. */
struct calibration {
    double rms;
    bool has_scales; /* else the rest are 0 */
    double split, small_scale, scale, sentinel, typical_noise;
};

/* `rms` and `sentinel` are set, and the census was taken with that sentinel. */
void tolerance_calibrate(struct calibration *calibration, const struct census *census);
/* `is_signed` is for inputs that the user did not choose. */
struct tolerance tolerance_of(const struct calibration *calibration, enum scalar_type got,
                              enum scalar_type expected, const struct check_rule *rule,
                              bool is_signed);
/* Fills all of `bias` but its buffer, when a survey's errors lean one way. */
bool tolerance_find_bias(const struct tally *found, struct bias *bias);
