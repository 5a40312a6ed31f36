#include "compile/invocation.h"

#include <string.h>

struct blob invocation_fetch(struct arena *arena, void *handle, int (*get_size)(void *, size_t *),
                             int (*get)(void *, char *)) {
    size_t size = 0;
    if (!get_size || get_size(handle, &size) != 0 || !size)
        return (struct blob){"", 0};
    char *data = arena_alloc(arena, size + 1, 1);
    get(handle, data);
    return (struct blob){data, size};
}

struct blob invocation_fetch_text(struct arena *arena, void *handle,
                                  int (*get_size)(void *, size_t *), int (*get)(void *, char *)) {
    struct blob bytes = invocation_fetch(arena, handle, get_size, get);
    struct text text = {.arena = arena};
    for (size_t at = 0; at < bytes.size; at += strlen(bytes.data + at) + 1)
        text_add(&text, bytes.data + at);
    return text_blob(&text);
}
