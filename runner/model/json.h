/* The results' JSON form. */
#pragma once

#include <jansson.h>

#include "model/results.h"

/* A new reference to the JSON form of any struct with a layout. */
json_t *json_from_layout(const struct layout *layout, const void *value);
/* The text of `json`, ending in a newline. Takes over the reference. */
struct blob json_to_text(struct arena *arena, json_t *json);

struct blob results_to_json(struct arena *arena, const struct results *results);
/* Reads results of any format up to RESULTS_FORMAT. A field that is absent reads as not measured,
 * and one that is unknown is passed over. `name` is for messages. */
struct results *results_from_json(struct arena *arena, const char *name, struct blob text,
                                  struct error *err);
struct results *results_read(struct arena *arena, const char *path, struct error *err);
