/* A word a line. */
#include "compile/flags.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct strings words = text_split(arena, input.data, '\n');
    enum compiler_kind kind = input.size % 2 ? COMPILER_NVCC : COMPILER_NVRTC;
    struct flags flags, again;
    struct error err = {0};
    size_t bad_word;
    if (explained(flags_translate_host(arena, words, 90, &flags, &bad_word, &err), &err))
        FOR_EACH (option, flags.options)
            REQUIRE(**option == '-');
    if (!explained(flags_translate(arena, words, kind, 90, &flags, &bad_word, &err), &err)) {
        REQUIRE(bad_word < words.count);
        return;
    }
    FOR_EACH (option, flags.options)
        REQUIRE(**option == '-');
    explained(flags_translate(arena, flags.options, kind, 90, &again, &bad_word, &err), &err);
}
