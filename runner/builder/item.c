#include "builder/item.h"

struct items items_case(struct items items, size_t first) {
    struct items found = {.items = items.items + first};
    while (first + found.count < items.count &&
           found.items[found.count]->trial->case_index == found.items[0]->trial->case_index)
        found.count++;
    return found;
}

void item_stop(struct arena *arena, struct item *item, enum status status, const char *message) {
    item->result->status = status;
    item->result->message = arena_strdup(arena, message);
    item->settled = true;
    item->runnable = false;
}

int64_t item_slot(const struct item *item) {
    return item->result->index;
}
