/* A shared library with a variable called "target" that points at a function. */
#include "inspect/host_signature.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct host_debug debug = host_signature_open(arena, input);
    struct kernel kernel = {.symbol = "entry"};
    struct error err = {0};
    if (explained(host_signature_describe(arena, &debug, "target", &kernel, &err), &err))
        FOR_EACH (parameter, kernel.parameters)
            REQUIRE(parameter->bytes > 0);
}
