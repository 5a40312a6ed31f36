#include "engine/slips.h"

#include "base/unicode.h"

#include <ctype.h>

static bool is_macro_of(struct arena *arena, struct blob source, const char *name) {
    source = unicode_decode(arena, source);
    const char *guard = arena_printf(arena, "#ifndef %s", name),
               *define = arena_printf(arena, "#define %s ", name);
    const char *at = memmem(source.data, source.size, guard, strlen(guard));
    return (at && isspace((unsigned char)at[strlen(guard)])) ||
           memmem(source.data, source.size, define, strlen(define));
}

/* A param that varies but reaches nothing makes rows that differ only in name. */
static void warn_of_params(struct run *run, const struct map *bound) {
    struct map seen = {run->arena};
    FOR_EACH (item, run->items)
        FOR_EACH (param, (*item)->trial->params) {
            const struct trial *trial = (*item)->trial;
            if (param->shared || map_get(&seen, param->name))
                continue;
            map_put(&seen, param->name, param);
            if (!pairs_get(trial->request.defines, param->name) &&
                is_macro_of(run->arena, trial->request.source, param->name))
                run_warn(run,
                         "The param %s does not reach the macro of that name: params are never "
                         "macros. Put it under \"defines\".",
                         param->name);
            else if (bound && !map_get(bound, param->name) &&
                     !map_get(&run->plan->read_params, param->name))
                run_warn(run, "Nothing uses the param %s, so its values change nothing.",
                         param->name);
        }
}

static void warn_of_unused_buffers(struct run *run) {
    struct map used = {run->arena};
    const struct trial *launched = NULL;
    FOR_EACH (item, run->items) {
        launched = (*item)->trial->launches ? (*item)->trial : launched;
        FOR_EACH (buffer, (*item)->binding.launch.buffers)
            map_put(&used, buffer->name, buffer);
    }
    if (launched)
        FOR_EACH (spec, launched->buffers)
            if (!map_get(&used, spec->name))
                run_warn(run, "Nothing uses the buffer %s.", spec->name);
}

/* One buffer may well follow the launch, as partial sums do; all of them mean another problem. */
static bool has_other_sizes(const struct item *item) {
    size_t shared = 0, resized = 0;
    FOR_EACH (own, item->binding.launch.buffers)
        FOR_EACH (other, item->baseline->binding.launch.buffers)
            if (!own->symbol && text_equal(own->name, other->name)) {
                shared++;
                resized += own->count != other->count && own->compare != COMPARE_SUM;
            }
    return shared && resized == shared;
}

static void warn_of_sizes(struct run *run) {
    FOR_EACH (item, run->items)
        if ((*item)->baseline && has_other_sizes(*item)) {
            run_warn(run,
                     "%s has buffers of other sizes than its baseline, so the two do different "
                     "work. To make each size a case of its own, list the sizes under the "
                     "top-level \"params\".",
                     (*item)->trial->name);
            return;
        }
}

/* Any other setting that slips out to the variants' level is refused as a flag or as a key. */
static void warn_of_indentation(struct run *run) {
    FOR_EACH (item, run->items)
        if (text_equal(pairs_get((*item)->trial->axes, "variant"), "flags")) {
            run_warn(run, "A variant is called \"flags\". If those flags belong to the variant "
                          "above it, indent them further.");
            return;
        }
}

void slips_warn(struct run *run, const struct map *bound_params) {
    warn_of_params(run, bound_params);
    if (bound_params)
        warn_of_unused_buffers(run);
    warn_of_sizes(run);
    warn_of_indentation(run);
}
