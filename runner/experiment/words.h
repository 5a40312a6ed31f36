/* Reading `flags` into words. What the words mean is for compile/flags.h. */
#pragma once

#include "experiment/scope.h"

/* The trial's defines must have been read. */
bool words_read_flags(struct scope *scope, struct trial *trial);
