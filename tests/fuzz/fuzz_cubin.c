#include "inspect/image.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    static const char log[] =
        "ptxas info    : Function properties for scale\n"
        "    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads\n";
    struct signature signature = {0};
    struct strings symbols = {0};
    struct error err = {0};
    read_module(arena, input);
    if (!explained(image_signature(arena, input, &signature, &err), &err))
        return;
    FOR_EACH (kernel, signature.kernels)
        LIST_ADD(arena, symbols, kernel->symbol);
    if (symbols.count)
        explained(image_code(arena, input, symbols, log, &err), &err);
}
