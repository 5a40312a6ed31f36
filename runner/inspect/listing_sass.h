#pragma once

#include "base/error.h"
#include "inspect/lister.h"

/* `text` is what listing_disassemble gives for the input's cubin. */
bool listing_read_sass(struct lister *lister, const char *text, struct error *err);
