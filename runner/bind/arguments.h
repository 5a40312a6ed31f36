/* Finding the value for each of a kernel's parameters and fields, by name or in order. */
#pragma once

#include "bind/packing.h"

/* Fills `step->arguments`. Its pointers are left with the trial's buffer indexes and with offsets
 * in elements, since the buffers' types are known only after the last step. */
bool arguments_pack(struct packing *packing, const struct step_spec *spec,
                    const struct kernel *kernel, struct step *step);
