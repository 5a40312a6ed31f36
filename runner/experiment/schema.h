/* The settings table, described for editors and for people. */
#pragma once

#include "base/arena.h"

/* A JSON Schema (draft 7) for experiment files. */
struct blob schema_json(struct arena *arena);
/* The reference page, in Markdown. */
struct blob schema_markdown(struct arena *arena);
