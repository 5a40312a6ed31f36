/* What a report says, apart from how it looks. The terminal, Markdown and the page all draw this.
 * Its strings are raw: each writer makes them safe in its own way. */
#pragma once

#include "base/layout.h"

enum tone { TONE_PLAIN, TONE_QUIET, TONE_GOOD, TONE_BAD, TONE_DOUBT };

struct cell {
    const char *text; /* NULL when there is nothing to say */
    enum tone tone;
    double key;  /* what it sorts by; NaN sorts by text */
    bool cached; /* a time from an earlier compile */
};

struct column {
    const char *title;
    bool numeric;   /* aligned to the right */
    bool secondary; /* the first to make way where the table is too wide */
    LIST(struct cell) cells;
};

/* The first column names the rows. All columns have as many cells. */
struct table {
    LIST(struct column) columns;
    bool brief; /* secondary columns that do not fit are left out, not put in a second table */
};

struct bar {
    const char *name;
    struct doubles parts_ns; /* one for each of the chart's parts */
};

/* Stacked bars on one scale. */
struct bars {
    struct pairs parts; /* a letter to draw it with, and its name */
    LIST(struct bar) bars;
};

/* One of a table, bars, or a note: "label: text" with any quoted lines under it. */
struct block {
    const char *role; /* lets the page place it: "trials", "answer", "note", ... */
    struct table *table;
    struct bars *bars;
    const char *label, *text, *quote;
    const char *command; /* to copy; it follows the text */
    enum tone tone;
};

/* A case, or without a title what holds for the whole report. */
struct section {
    const char *title, *subject, *conditions; /* "saxpy", "n=1024", "NVIDIA H100, cold L2" */
    LIST(struct block) blocks;
};

struct document {
    LIST(struct section) sections;
};

extern const struct layout document_layout;
/* A writer puts an asterisk after cached times, and this at the end if it has shown any. */
extern const char document_cached_note[];

struct cell cell_of(const char *text, enum tone tone);
struct cell cell_plain(const char *text);
struct cell cell_keyed(const char *text, enum tone tone, double key);
struct cell cell_number(const char *text, double key);
/* Both are empty for NaN. */
struct cell cell_duration(struct arena *arena, double ns);
struct cell cell_percent(struct arena *arena, double share);

/* A table with these columns and no cells. A title that starts with '>' is a numeric column's. */
struct table *table_with_titles(struct arena *arena, const char *const *titles);
#define table_new(arena, ...) table_with_titles(arena, (const char *[]){__VA_ARGS__, NULL})
/* Takes a cell for each column. */
void table_add_cells(struct arena *arena, struct table *table, const struct cell *cells,
                     size_t count);
#define table_add_row(arena, table, ...)                                                           \
    table_add_cells(arena, table, (struct cell[]){__VA_ARGS__},                                    \
                    COUNT_OF(((struct cell[]){__VA_ARGS__})))
size_t table_rows(const struct table *table);

/* Leaves out columns with nothing in them, and the whole table when it has no rows. */
void section_add_table(struct arena *arena, struct section *section, const char *role,
                       struct table *table);
/* Does nothing for a NULL text. */
void section_add_text(struct arena *arena, struct section *section, const char *role,
                      enum tone tone, const char *text);

/* For messages, and stored findings without a `command`, whose prose may mention one: the length of
 * the command to copy that starts at `at`, somewhere in `text`; or 0. */
size_t document_command_length(const char *text, const char *at);
