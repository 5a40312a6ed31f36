/* What the driver asks of tensor maps, textures and surfaces, checked without it. */
#pragma once

#include "bind/packing.h"

/* Gives each of the launch's objects its buffer's position, its type and its default sizes. */
bool object_rules_apply(const struct packing *packing, const int64_t *positions);
