#include "builder/mistakes.h"

#include <ctype.h>

#include "base/unicode.h"

static bool is_macro_of(struct arena *arena, struct blob source, const char *name) {
    source = unicode_decode(arena, source);
    const char *guard = arena_printf(arena, "#ifndef %s", name),
               *define = arena_printf(arena, "#define %s ", name);
    const char *at = memmem(source.data, source.size, guard, strlen(guard));
    return (at && isspace((unsigned char)at[strlen(guard)])) ||
           memmem(source.data, source.size, define, strlen(define));
}

/* A param that varies but reaches nothing makes rows that differ only in name. */
static void warn_of_params(struct notifier *notifier, struct items items, const struct map *bound,
                           const struct map *read) {
    struct map seen = {.arena = notifier->arena};
    FOR_EACH (item, items)
        FOR_EACH (param, (*item)->trial->params) {
            const struct trial *trial = (*item)->trial;
            if (param->shared || map_get(&seen, param->name))
                continue;
            map_put(&seen, param->name, param);
            if (!pairs_get(trial->request.defines, param->name) &&
                is_macro_of(notifier->arena, trial->request.source, param->name))
                notify_warning(
                    notifier,
                    "The param %s does not reach the macro of that name: params are never "
                    "macros. Put it under \"defines\".",
                    param->name);
            else if (bound && !map_get(bound, param->name) && !map_get(read, param->name))
                notify_warning(notifier, "Nothing uses the param %s, so its values change nothing.",
                               param->name);
        }
}

static void warn_of_unused_buffers(struct notifier *notifier, struct items items) {
    struct map used = {.arena = notifier->arena};
    const struct trial *launched = NULL;
    FOR_EACH (item, items) {
        launched = (*item)->trial->launches ? (*item)->trial : launched;
        FOR_EACH (buffer, (*item)->binding.launch.buffers)
            map_put(&used, buffer->name, buffer);
    }
    if (launched)
        FOR_EACH (spec, launched->buffers)
            if (!map_get(&used, spec->name))
                notify_warning(notifier, "Nothing uses the buffer %s.", spec->name);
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

static void warn_of_sizes(struct notifier *notifier, struct items items) {
    FOR_EACH (item, items)
        if ((*item)->baseline && has_other_sizes(*item)) {
            notify_warning(
                notifier,
                "%s has buffers of other sizes than its baseline, so the two do different "
                "work. To make each size a case of its own, list the sizes under the "
                "top-level \"params\".",
                (*item)->trial->name);
            return;
        }
}

/* Any other setting that slips out to the variants' level is refused as a flag or as a key. */
static void warn_of_indentation(struct notifier *notifier, struct items items) {
    FOR_EACH (item, items)
        if (text_equal(pairs_get((*item)->trial->axes, "variant"), "flags")) {
            notify_warning(notifier,
                           "A variant is called \"flags\". If those flags belong to the variant "
                           "above it, indent them further.");
            return;
        }
}

static void warn_of_timers(struct notifier *notifier, struct items items) {
    FOR_EACH (item, items) {
        const struct trial *trial = (*item)->trial;
        if ((*item)->runnable && trial->launches && trial->host_timed && !trial->is_pipeline) {
            notify_warning(notifier,
                           "%s is one kernel, but is timed on the host's clock like the pipelines "
                           "or calls beside it, which adds some microseconds of launching and "
                           "waiting. For the GPU's time alone, set measure.timer to device.",
                           trial->name);
            return;
        }
    }
}

void mistakes_warn(struct notifier *notifier, struct items items, const struct map *bound,
                   const struct map *read, enum timer_choice timer) {
    if (timer == TIMER_CHOICE_AUTO)
        warn_of_timers(notifier, items);
    warn_of_params(notifier, items, bound, read);
    if (bound)
        warn_of_unused_buffers(notifier, items);
    warn_of_sizes(notifier, items);
    warn_of_indentation(notifier, items);
}
