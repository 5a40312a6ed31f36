#pragma once

#include "model/code.h"

/* Adds the instructions of a code section to `mix`. The architecture must be sass_is_known. */
void mix_add(struct mix *mix, struct blob code, int arch);
