/* The scans of a source that go with an nvcc build. */
#include "compile/nvcc_inputs.h"
#include "prepare/functions.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct functions functions = {0};
    functions_find(arena, input, &functions);
    REQUIRE(functions.count <= FUNCTIONS_LIMIT);
    FOR_EACH (function, functions)
        REQUIRE(function->parameters[0] == '(');
    nvcc_inputs_probe(headers_create(arena, "/absent", (struct strings){0}), input,
                      (struct strings){0});
}
