/* Building and comparing strings. */
#pragma once

#include "base/arena.h"

/* A growing string. Start with `struct text text = {.arena = arena}`. */
struct text {
    struct arena *arena;
    char *data;
    size_t size, capacity;
};

void text_append(struct text *text, const void *data, size_t size);
void text_add(struct text *text, const char *string);
void text_repeat(struct text *text, const char *string, size_t times);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* What has been added so far, NUL-terminated; never NULL. */
const char *text_string(const struct text *text);
struct blob text_blob(const struct text *text);

/* Views a string as bytes, without its NUL. */
struct blob blob_of(const char *string);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts(const char *string, const char *prefix);
bool text_ends(const char *string, const char *suffix);
/* `prefixes` ends with NULL. */
bool text_starts_any(const char *string, const char *const *prefixes);
/* `words` are separated by single spaces. */
bool text_among(struct blob word, const char *words);
bool text_is_identifier(const char *string);
/* A copy without leading and trailing white space. */
char *text_trim(struct arena *arena, const char *string);
/* A copy with a space for each of `characters`. */
char *text_blank(struct arena *arena, const char *string, const char *characters);
/* `word` as a POSIX shell reads it back: in single quotes, unless it needs none. */
const char *text_shell_word(struct arena *arena, const char *word);
/* Appends a space, then `word` as text_shell_word gives it. */
void text_add_word(struct text *text, const char *word);
/* The pieces between separators, empty ones included. */
struct strings text_split(struct arena *arena, const char *string, char separator);
const char *text_join(struct arena *arena, struct strings strings, const char *separator);
bool strings_contain(struct strings strings, const char *string);
void strings_add_once(struct arena *arena, struct strings *strings, const char *string);
void strings_extend(struct arena *arena, struct strings *strings, struct strings more);
#define strings_printf(arena, strings, ...)                                                        \
    LIST_ADD(arena, *(strings), arena_printf(arena, __VA_ARGS__))
/* Views a NULL-terminated array as a list. */
struct strings strings_of(const char *const *array);

/* The candidate that `word` is most likely a slip for, or NULL when none is close. */
const char *text_nearest(const char *word, struct strings candidates);
/* `; did you mean "x"?` for the nearest candidate, or "". */
const char *text_suggest(struct arena *arena, const char *word, struct strings candidates);
/* As text_suggest, but when none is close: `; <intro> a, b, c`, cut short when there are many. */
const char *text_suggest_or_list(struct arena *arena, const char *word, struct strings candidates,
                                 const char *intro);
