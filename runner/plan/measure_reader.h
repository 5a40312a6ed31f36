/* Reading `measure`, whose values carry units. */
#pragma once

#include "model/trial.h"
#include "plan/scope.h"

extern const struct measure measure_defaults;

bool measure_read(struct scope *scope, struct measure *measure);
