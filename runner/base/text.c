#include "base/text.h"

#include <ctype.h>
#include <string.h>

void text_append(struct text *text, const void *data, size_t size) {
    if (text->size + size >= text->capacity) {
        text->capacity = (text->size + size) * 2 + 32;
        char *grown = arena_alloc(text->arena, text->capacity, 1);
        if (text->size)
            memcpy(grown, text->data, text->size);
        text->data = grown;
    }
    if (size)
        memcpy(text->data + text->size, data, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void text_add(struct text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_repeat(struct text *text, const char *string, size_t times) {
    while (times--)
        text_add(text, string);
}

void text_printf(struct text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_add(text, arena_vprintf(text->arena, format, args));
    va_end(args);
}

const char *text_string(const struct text *text) {
    return text->data ? text->data : "";
}

struct blob text_blob(const struct text *text) {
    return (struct blob){.data = text_string(text), .size = text->size};
}

struct blob blob_of(const char *string) {
    return (struct blob){.data = string, .size = string ? strlen(string) : 0};
}

bool text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *string, const char *suffix) {
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

bool text_starts_any(const char *string, const char *const *prefixes) {
    while (*prefixes && !text_starts(string, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool text_among(struct blob word, const char *words) {
    for (size_t size; *words; words += size + (words[size] != '\0')) {
        size = (size_t)(strchrnul(words, ' ') - words);
        if (size == word.size && memcmp(words, word.data, size) == 0)
            return true;
    }
    return false;
}

bool text_is_identifier(const char *string) {
    if (!*string || isdigit((unsigned char)*string))
        return false;
    while (isalnum((unsigned char)*string) || *string == '_')
        string++;
    return !*string;
}

char *text_trim(struct arena *arena, const char *string) {
    while (isspace((unsigned char)*string))
        string++;
    size_t length = strlen(string);
    while (length && isspace((unsigned char)string[length - 1]))
        length--;
    return arena_copy(arena, string, length);
}

char *text_blank(struct arena *arena, const char *string, const char *characters) {
    char *copy = arena_strdup(arena, string);
    for (char *at = copy; (at = strpbrk(at, characters));)
        *at++ = ' ';
    return copy;
}

const char *text_shell_word(struct arena *arena, const char *word) {
    bool plain = *word && *word != '=';
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at));
    if (plain)
        return word;
    return arena_printf(arena, "'%s'", text_join(arena, text_split(arena, word, '\''), "'\\''"));
}

void text_add_word(struct text *text, const char *word) {
    text_printf(text, " %s", text_shell_word(text->arena, word));
}

struct strings text_split(struct arena *arena, const char *string, char separator) {
    struct strings pieces = {0};
    for (;;) {
        const char *end = strchrnul(string, separator);
        LIST_ADD(arena, pieces, arena_copy(arena, string, (size_t)(end - string)));
        if (!*end)
            return pieces;
        string = end + 1;
    }
}

const char *text_join(struct arena *arena, struct strings strings, const char *separator) {
    struct text joined = {.arena = arena};
    for (size_t i = 0; i < strings.count; i++) {
        text_add(&joined, i ? separator : "");
        text_add(&joined, strings.items[i]);
    }
    return text_string(&joined);
}

bool strings_contain(struct strings strings, const char *string) {
    FOR_EACH (item, strings)
        if (text_equal(*item, string))
            return true;
    return false;
}

void strings_add_once(struct arena *arena, struct strings *strings, const char *string) {
    if (!strings_contain(*strings, string))
        LIST_ADD(arena, *strings, string);
}

void strings_extend(struct arena *arena, struct strings *strings, struct strings more) {
    FOR_EACH (string, more)
        LIST_ADD(arena, *strings, *string);
}

struct strings strings_of(const char *const *array) {
    struct strings strings = {.items = (const char **)array};
    while (array[strings.count])
        strings.count++;
    return strings;
}

enum { LONGEST_WORD = 63, MOST_LISTED = 16 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two words, where swapping neighbours is one edit and case is none. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return SIZE_MAX;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, struct strings candidates) {
    const char *nearest = NULL;
    size_t limit = smaller(strlen(word) / 3, 3) + 1;
    FOR_EACH (candidate, candidates) {
        size_t distance = edit_distance(word, *candidate);
        if (distance < limit) {
            limit = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

const char *text_suggest(struct arena *arena, const char *word, struct strings candidates) {
    const char *nearest = text_nearest(word, candidates);
    return nearest ? arena_printf(arena, "; did you mean \"%s\"?", nearest) : "";
}

const char *text_suggest_or_list(struct arena *arena, const char *word, struct strings candidates,
                                 const char *intro) {
    const char *suggestion = text_suggest(arena, word, candidates);
    if (*suggestion || !candidates.count)
        return suggestion;
    const char *more = candidates.count > MOST_LISTED ? ", ..." : "";
    candidates.count = smaller(candidates.count, MOST_LISTED);
    return arena_printf(arena, "; %s %s%s", intro, text_join(arena, candidates, ", "), more);
}
