#include "inspect/instruction.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const char digits[] = "0123456789";

static size_t word_length(const char *at) {
    size_t size = *at == '.' || *at == '%';
    while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] == '$')
        size++;
    return size;
}

/* What stands for a word whose number is the compiler's free choice; NULL for any other word. */
static const char *placeholder(const char *word) {
    static const char *const numbered[] = {"R", "UR", "P", "UP", "B", "SB", "__local_depot"};
    /* Compilers differ in whether a float lives in %f or %r; the opcode has the type. */
    static const char *const virtual[] = {"%r",  "%rs", "%rd", "%rq", "%f",
                                          "%fd", "%h",  "%hh", "%p"};
    if (text_starts(word, ".L_") || text_starts(word, "$L") || text_starts(word, "BB"))
        return "label";
    size_t letters = strcspn(word, digits);
    if (!word[letters] || word[letters + strspn(word + letters, digits)])
        return NULL;
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        if (strlen(numbered[i]) == letters && text_starts(word, numbered[i]))
            return numbered[i];
    for (size_t i = 0; i < COUNT_OF(virtual); i++)
        if (strlen(virtual[i]) == letters && text_starts(word, virtual[i]))
            return "%";
    return NULL;
}

/* The length of a place on the stack, or in a table that the compiler lays out; else 0. */
static size_t address_length(const char *at) {
    static const char *const starts[] = {"[R1+", "[R1]", "[%SP+", "c[0x4][0x", "c[0x2][0x"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        size_t size = strlen(starts[i]) - 1;
        if (text_starts(at, starts[i]))
            return size + strcspn(at + size, "]");
    }
    return 0;
}

const char *instruction_shape(struct arena *arena, const char *text, const char *kernel) {
    struct text shape = {.arena = arena};
    for (const char *at = text; *at;) {
        size_t address = address_length(at), size = address ? address : word_length(at);
        const char *word = arena_copy(arena, at, size += size == 0), *replaced = placeholder(word);
        if (address)
            text_add(&shape, *at == 'c' ? "table" : "stack");
        else if (text_equal(word, kernel) && at > text)
            text_add(&shape, "kernel");
        else if (!text_equal(word, ".reuse"))
            text_add(&shape, replaced ? replaced : word);
        at += size;
    }
    return text_string(&shape);
}

const char *instruction_opcode(struct arena *arena, const char *text) {
    if (*text == '@')
        text += strcspn(text, " ");
    text += strspn(text, " {");
    return arena_copy(arena, text, strcspn(text, " "));
}
