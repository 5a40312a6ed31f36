/* Reading `measure`, whose values carry units. */
#pragma once

#include "plan/scope.h"
#include "model/trial.h"

extern const struct measure measure_defaults;

bool measure_read(struct scope *scope, struct measure *measure);
