#include "engine/state.h"

#include "base/clock.h"

void run_progress(const struct run *run, const char *format, ...) {
    if (!run->options->progress)
        return;
    struct arena *arena = arena_create();
    va_list args;
    va_start(args, format);
    run->options->progress(arena_vprintf(arena, format, args), clock_since_ns(run->start_ns));
    va_end(args);
    arena_destroy(arena);
}

void run_warn(struct run *run, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *warning = arena_vprintf(run->arena, format, args);
    va_end(args);
    if (!strings_contain(run->results->warnings, warning))
        LIST_ADD(run->arena, run->results->warnings, warning);
}

struct items run_case(const struct run *run, size_t first) {
    struct items items = {run->items.items + first};
    while (first + items.count < run->items.count &&
           items.items[items.count]->trial->case_index == items.items[0]->trial->case_index)
        items.count++;
    return items;
}

void item_stop(struct run *run, struct item *item, enum status status, const char *message) {
    item->result->status = status;
    item->result->message = arena_strdup(run->arena, message);
    item->settled = true;
    item->runnable = false;
}

int64_t item_slot(const struct item *item) {
    return item->result->index;
}
