/* Reading `measure`, whose values carry units. */
#pragma once

#include "experiment/scope.h"
#include "model/plan.h"

extern const struct measure measure_defaults;

bool measure_read(struct scope *scope, struct measure *measure);
