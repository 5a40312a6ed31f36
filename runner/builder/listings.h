/* The text of the items' builds. */
#pragma once

#include "builder/item.h"

/* Adds PTX and SASS to the results' listings. */
bool listings_add(struct builder *builder, struct items items, struct results *results);
/* Writes each trial's PTX, cubin, SASS and log to the folder, but for the files in `spared`. */
bool listings_keep(struct builder *builder, struct items items, const char *folder,
                   bool names_cases, struct strings spared);
