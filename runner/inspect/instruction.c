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

/* A word without its number, where that is the compiler's free choice. */
static struct blob without_number(const char *word) {
    if (text_starts_any(word, (const char *[]){".L_", "$L", "BB", NULL}))
        return blob_of("label");
    struct blob letters = {word, strcspn(word, digits)};
    const char *number = word + letters.size;
    if (!*number || number[strspn(number, digits)])
        return blob_of(word);
    /* Compilers differ in whether a float lives in %f or %r; the opcode has the type. */
    if (text_among(letters, "%r %rs %rd %rq %f %fd %h %hh %p"))
        return blob_of("%");
    return text_among(letters, "R UR P UP B SB __local_depot") ? letters : blob_of(word);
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
        const char *word = arena_copy(arena, at, size += size == 0);
        struct blob kept = without_number(word);
        if (address)
            text_add(&shape, *at == 'c' ? "table" : "stack");
        else if (text_equal(word, kernel) && at > text)
            text_add(&shape, "kernel");
        else if (!text_equal(word, ".reuse"))
            text_append(&shape, kept.data, kept.size);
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
