/* Which builds a trial needs. */
#pragma once

#include "builder/item.h"
#include "compile/flags.h"

/* The trial's flags as its compiler takes them. */
bool trial_builds_flags(struct arena *arena, const struct trial *trial, int64_t capability,
                        struct flags *flags, struct error *err);
/* Builds every item, after the jobs that are `pending`; with `probes`, what binding needs too. Even
 * when this fails, the items whose builds were finished are settled. */
bool trial_builds_make(struct builder *builder, struct items items, bool probes,
                       struct jobs pending);
