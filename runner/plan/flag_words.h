/* Reading `flags` into words. What the words mean is for compile/flags.h. */
#pragma once

#include "plan/scope.h"

/* The trial's defines must have been read. */
bool flag_words_read(struct scope *scope, struct trial *trial);
