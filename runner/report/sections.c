#include "report/sections.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/units.h"

const char document_cached_note[] =
    "* a cached build, with the time of its original compile; --fresh compiles again.";

static const char *const tone_names[] = {"plain", "quiet", "good", "bad", "doubt", NULL};

#define SELF struct cell
static LAYOUT(cell_layout, FIELD(STRING, text), FIELD_OF(ENUM, tone, tone_names),
              FIELD(NUMBER, key), FIELD(BOOL, cached));
#undef SELF

#define SELF struct column
static LAYOUT(column_layout, FIELD(STRING, title), FIELD(BOOL, numeric), FIELD(BOOL, secondary),
              FIELD_OF(LIST, cells, cell_layout));
#undef SELF

#define SELF struct table
static LAYOUT(table_layout, FIELD_OF(LIST, columns, column_layout));
#undef SELF

#define SELF struct block
static LAYOUT(block_layout, FIELD(STRING, role), FIELD_OF(OBJECT, table, table_layout),
              FIELD(STRING, label), FIELD(STRING, text), FIELD(STRING, quote),
              FIELD(STRING, command), FIELD_OF(ENUM, tone, tone_names));
#undef SELF

#define SELF struct section
static LAYOUT(section_layout, FIELD(STRING, title), FIELD(STRING, subject),
              FIELD(STRING, conditions), FIELD_OF(LIST, blocks, block_layout));
#undef SELF

#define SELF struct document
LAYOUT(document_layout, FIELD_OF(LIST, sections, section_layout));
#undef SELF

struct cell cell_keyed(const char *text, enum tone tone, double key) {
    return (struct cell){.text = text, .tone = tone, .key = key};
}

struct cell cell_of(const char *text, enum tone tone) {
    return cell_keyed(text, tone, NAN);
}

struct cell cell_plain(const char *text) {
    return cell_of(text, TONE_PLAIN);
}

struct cell cell_number(const char *text, double key) {
    return cell_keyed(isnan(key) ? NULL : text, TONE_PLAIN, key);
}

struct cell cell_duration(struct arena *arena, double ns) {
    return cell_number(units_duration(arena, ns), ns);
}

struct cell cell_percent(struct arena *arena, double share) {
    return cell_number(arena_printf(arena, "%.0f%%", share * 100), share);
}

struct table *table_with_titles(struct arena *arena, const char *const *titles) {
    struct table *table = NEW(arena, struct table);
    for (; *titles; titles++) {
        bool numeric = **titles == '>';
        LIST_ADD(arena, table->columns, {.title = *titles + numeric, .numeric = numeric});
    }
    return table;
}

void table_add_cells(struct arena *arena, struct table *table, const struct cell *cells,
                     size_t count) {
    assert(count == table->columns.count);
    FOR_EACH (column, table->columns)
        LIST_ADD(arena, column->cells, *cells++);
}

size_t table_rows(const struct table *table) {
    return table->columns.count ? table->columns.items[0].cells.count : 0;
}

void section_add_table(struct arena *arena, struct section *section, const char *role,
                       struct table *table) {
    size_t kept = 0;
    FOR_EACH (column, table->columns) {
        bool filled = false;
        FOR_EACH (cell, column->cells)
            filled |= cell->text && *cell->text;
        if (filled)
            table->columns.items[kept++] = *column;
    }
    table->columns.count = kept;
    if (kept)
        LIST_ADD(arena, section->blocks, {.role = role, .table = table});
}

void section_add_text(struct arena *arena, struct section *section, const char *role,
                      enum tone tone, const char *text) {
    if (text)
        LIST_ADD(arena, section->blocks, {.role = role, .text = text, .tone = tone});
}

static const char *const command_starts[] = {"jitscope diff ",
                                             "jitscope run ",
                                             "jitscope report ",
                                             "jitscope compare ",
                                             "jitscope merge ",
                                             "jitscope doctor",
                                             "pip install ",
                                             "python3 -m ",
                                             "sudo ",
                                             "nvidia-smi -",
                                             "apt install ",
                                             "./dev ",
                                             NULL};

/* A command that two spaces set apart runs to the end of its line; one in quotes to their end;
 * and one inside a sentence to the first punctuation outside quotes. */
size_t document_command_length(const char *text, const char *at) {
    if ((at > text && !strchr(" \n(`\"", at[-1])) || !text_starts_any(at, command_starts))
        return 0;
    size_t line = strcspn(at, "\n");
    if (at - text >= 2 && at[-1] == ' ' && at[-2] == ' ')
        return line;
    if (at > text && strchr("`\"", at[-1]))
        return strcspn(at, (char[]){at[-1], '\n', 0});
    char quote = 0;
    for (size_t i = 0; i < line; i++) {
        if (quote ? at[i] == quote : at[i] == '\'' || at[i] == '"')
            quote = (char)(quote ? 0 : at[i]);
        bool ends_clause = strchr(".,;", at[i]) && (i + 1 == line || at[i + 1] == ' ');
        if (!quote && (ends_clause || at[i] == ')'))
            return i;
    }
    return line;
}
