/* From debug information's types to a signature's. */
#pragma once

#include "inspect/dwarf.h"
#include "model/signature.h"

/* Adds names and types to the kernels and variables that `signature` already has. A parameter whose
 * type is not of the size that the kernel takes keeps only its name and that size. */
void types_describe(struct arena *arena, const struct dwarf *dwarf, struct signature *signature);
