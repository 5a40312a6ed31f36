#pragma once

#include "base/error.h"
#include "inspect/lister.h"

bool listing_read_ptx(struct lister *lister, struct error *err);
