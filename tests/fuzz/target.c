#include "target.h"

#include <stdio.h>
#include <stdlib.h>

#include "inspect/image.h"

void require(bool holds, const char *promise) {
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

void read_module(struct arena *arena, struct blob module) {
    static const int64_t capabilities[] = {75, 90};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        struct strings kernels = {(const char *[]){"scale"}, i};
        struct build build;
        struct module_target target;
        struct error err = {0};
        explained(image_as_build(arena, module, kernels, capabilities[i], &build, &target, &err),
                  &err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena *arena = arena_create();
    fuzz(arena, (struct blob){arena_copy(arena, data, size), size});
    arena_destroy(arena);
    return 0;
}
