/* When each step of a pipeline runs. It slows the worker for good, so it comes after all timing. */
#pragma once

#include "passes/measurer.h"

extern const struct pass tracing_pass;
