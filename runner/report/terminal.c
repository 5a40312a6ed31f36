#include "report/terminal.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"

enum { GAP = 2, ROOMY_GAP = 3, INDENT = 2, QUOTE_INDENT = 4, BAR_LABEL_COLUMNS = 30 };

static const char bold[] = "1";
static const char *const tone_codes[] = {[TONE_PLAIN] = NULL,
                                         [TONE_QUIET] = "2",
                                         [TONE_GOOD] = "32",
                                         [TONE_BAD] = "31",
                                         [TONE_DOUBT] = "33"};

struct terminal {
    struct text out;
    size_t columns;
    bool colour, drew_mark;
    size_t at;     /* columns written on this line */
    size_t spaces; /* owed before the next text, so that no line ends in them */
};

static const char *safe(const struct terminal *term, const char *text) {
    return unicode_printable(term->out.arena, text, false);
}

static void put(struct terminal *term, const char *text, const char *code) {
    if (!*text)
        return;
    text_repeat(&term->out, " ", term->spaces);
    term->at += term->spaces + unicode_width(text);
    term->spaces = 0;
    if (term->colour && code)
        text_printf(&term->out, "\033[%sm%s\033[0m", code, text);
    else
        text_add(&term->out, text);
}

static void move_to(struct terminal *term, size_t column) {
    term->spaces = column > term->at ? column - term->at : 0;
}

static void end_line(struct terminal *term) {
    text_add(&term->out, "\n");
    term->at = term->spaces = 0;
}

/* Fills the line with `text`, and goes on at `indent` on as many more as it needs. */
static void put_broken(struct terminal *term, const char *text, const char *code, size_t indent) {
    while (term->at + term->spaces + unicode_width(text) > term->columns) {
        size_t used = term->at + term->spaces;
        size_t size = unicode_prefix(text, used < term->columns ? term->columns - used : 0);
        put(term, arena_copy(term->out.arena, text, size), code);
        text += size;
        end_line(term);
        move_to(term, indent);
    }
    put(term, text, code);
}

/* Lines that are safe to print, with tabs as spaces. */
static struct strings safe_lines(const struct terminal *term, const char *text) {
    struct arena *arena = term->out.arena;
    return text_split(arena, text_blank(arena, unicode_printable(arena, text, true), "\t"), '\n');
}

/* Goes on to the next line unless `word` fits on this one. */
static void make_room(struct terminal *term, const char *word) {
    if (*word && term->at && term->at + term->spaces + unicode_width(word) > term->columns) {
        end_line(term);
        move_to(term, INDENT);
    }
}

static void put_words(struct terminal *term, const char *line, const char *code) {
    for (const char *at = line; *at;) {
        size_t spaces = strspn(at, " ");
        term->spaces += spaces;
        at += spaces;
        size_t opening = strspn(at, "(`\""), command = document_command_length(line, at + opening);
        size_t size = opening + command + strcspn(at + opening + command, " ");
        const char *word = arena_copy(term->out.arena, at, size);
        make_room(term, word);
        if (command)
            put(term, word, code);
        else
            put_broken(term, word, code, INDENT);
        at += size;
    }
}

static void put_wrapped(struct terminal *term, const char *text, const char *code) {
    struct strings lines = safe_lines(term, text);
    FOR_EACH (line, lines) {
        if (line != lines.items) {
            end_line(term);
            move_to(term, INDENT);
        }
        put_words(term, *line, code);
    }
}

static void draw_note(struct terminal *term, const struct block *note) {
    const char *code = tone_codes[note->tone];
    if (note->label) {
        put_wrapped(term, arena_printf(term->out.arena, "%s:", note->label), code ? code : bold);
        term->spaces = 1;
    }
    put_wrapped(term, note->text, note->label ? NULL : code);
    if (note->command) {
        term->spaces += GAP;
        make_room(term, safe(term, note->command));
        put(term, safe(term, note->command), note->label ? NULL : code);
    }
    end_line(term);
    struct strings lines = note->quote ? safe_lines(term, note->quote) : (struct strings){0};
    FOR_EACH (line, lines) {
        move_to(term, QUOTE_INDENT);
        put_broken(term, *line, NULL, QUOTE_INDENT);
        end_line(term);
    }
}

/* A column made ready to print. Its title is texts[0]. */
struct sized_column {
    const struct column *column;
    const char **texts;
    const char *above; /* the first words of a folded title, or NULL */
    size_t width;
    bool has_marks;
};

struct sized_columns {
    LIST_FIELDS(struct sized_column);
};

/* What is wider than half the page takes a line of its own, so that it spoils no other row. */
static void measure_column(const struct terminal *term, struct sized_column *col) {
    col->width = col->above ? unicode_width(col->above) : 0;
    for (size_t i = 0; i <= col->column->cells.count; i++) {
        size_t width = unicode_width(col->texts[i]);
        if (width > col->width && width + GAP < term->columns / 2)
            col->width = width;
    }
}

static struct sized_column size_column(const struct terminal *term, const struct column *column) {
    struct sized_column col = {
        .column = column,
        .texts = NEW_ARRAY(term->out.arena, const char *, column->cells.count + 1)};
    col.texts[0] = safe(term, column->title);
    for (size_t i = 0; i < column->cells.count; i++) {
        const struct cell *cell = &column->cells.items[i];
        col.texts[i + 1] = cell->text ? safe(term, cell->text) : "-";
        col.has_marks |= cell->cached;
    }
    measure_column(term, &col);
    return col;
}

/* The same columns with numbers' titles on two lines, where that makes them narrower. */
static struct sized_columns fold_titles(const struct terminal *term, struct sized_columns cols) {
    struct sized_columns folded = {0};
    FOR_EACH (col, cols) {
        struct sized_column copy = size_column(term, col->column);
        const char *title = copy.texts[0], *space = strrchr(title, ' ');
        if (space && col->column->numeric) {
            copy.above = arena_copy(term->out.arena, title, (size_t)(space - title));
            copy.texts[0] = space + 1;
            measure_column(term, &copy);
        }
        LIST_ADD(term->out.arena, folded, copy.width < col->width ? copy : *col);
    }
    return folded;
}

static size_t total_width(struct sized_columns cols, size_t gap) {
    size_t width = 0;
    FOR_EACH (col, cols)
        width += col->width + col->has_marks + (col == cols.items ? 0 : gap);
    return width;
}

static void draw_row(struct terminal *term, struct sized_columns cols, size_t row, size_t gap) {
    size_t start = 0;
    FOR_EACH (col, cols) {
        const struct cell *cell = row ? &col->column->cells.items[row - 1] : NULL;
        size_t width = unicode_width(col->texts[row]);
        if (width && start && term->at >= start)
            end_line(term);
        bool to_right = col->column->numeric && width < col->width;
        move_to(term, start + (to_right ? col->width - width : 0));
        const char *code = !cell ? bold : tone_codes[cell->text ? cell->tone : TONE_QUIET];
        put_broken(term, col->texts[row], code, start);
        if (cell && cell->cached) {
            put(term, "*", tone_codes[TONE_QUIET]);
            term->drew_mark = true;
        }
        start += col->width + col->has_marks + gap;
    }
    end_line(term);
}

static void draw_columns(struct terminal *term, struct sized_columns cols) {
    size_t gap = total_width(cols, ROOMY_GAP) <= term->columns ? ROOMY_GAP : GAP;
    size_t start = 0;
    FOR_EACH (col, cols) {
        if (col->above) {
            move_to(term, start + col->width - unicode_width(col->above));
            put(term, col->above, bold);
        }
        start += col->width + col->has_marks + gap;
    }
    if (term->at)
        end_line(term);
    for (size_t row = 0; row <= cols.items[0].column->cells.count; row++)
        draw_row(term, cols, row, gap);
}

/* The first column with those of one rank, in as many tables as the width calls for. */
static void draw_rank(struct terminal *term, struct sized_columns cols, bool secondary,
                      bool *drawn) {
    for (size_t next = 1; next < cols.count;) {
        struct sized_columns part = {0};
        LIST_ADD(term->out.arena, part, cols.items[0]);
        for (; next < cols.count; next++) {
            if (cols.items[next].column->secondary != secondary)
                continue;
            LIST_ADD(term->out.arena, part, cols.items[next]);
            if (part.count > 2 && total_width(part, GAP) > term->columns) {
                part.count--;
                break;
            }
        }
        if (part.count == 1)
            return;
        if (*drawn)
            end_line(term);
        draw_columns(term, part);
        *drawn = true;
    }
}

/* Drops the widest secondary column; false when there is none. */
static bool drop_secondary(struct sized_columns *cols) {
    struct sized_column *widest = NULL;
    FOR_EACH (col, *cols)
        if (col->column->secondary && (!widest || col->width >= widest->width))
            widest = col;
    if (widest)
        memmove(widest, widest + 1,
                (size_t)(cols->items + --cols->count - widest) * sizeof *widest);
    return widest != NULL;
}

static void draw_table(struct terminal *term, const struct table *table) {
    struct sized_columns cols = {0};
    FOR_EACH (column, table->columns)
        LIST_ADD(term->out.arena, cols, size_column(term, column));
    while (table->brief && total_width(cols, GAP) > term->columns && drop_secondary(&cols))
        continue;
    struct sized_columns whole =
        total_width(cols, GAP) <= term->columns ? cols : fold_titles(term, cols);
    if (whole.count && total_width(whole, GAP) <= term->columns) {
        draw_columns(term, whole);
        return;
    }
    bool drawn = false;
    draw_rank(term, cols, false, &drawn);
    draw_rank(term, cols, true, &drawn);
}

static const char *part_code(size_t part) {
    static const char *const codes[] = {"30;44", "30;46", "30;43", "30;41",
                                        "30;47", "30;45", "30;42"};
    return codes[part % COUNT_OF(codes)];
}

static double bar_total(const struct bar *bar) {
    double total = 0;
    FOR_EACH (part, bar->parts_ns)
        total += *part;
    return total;
}

/* Each part is rounded by itself, so that a tiny one never gets the cell that others left over. */
static void draw_bar(struct terminal *term, const struct bars *chart, const struct bar *bar,
                     double scale, bool *seen) {
    for (size_t i = 0; i < chart->parts.count; i++) {
        size_t cells =
            (size_t)fmin(round(bar->parts_ns.items[i] * scale), (double)(term->columns - term->at));
        struct text run = {.arena = term->out.arena};
        text_repeat(&run, chart->parts.items[i].name, cells);
        put(term, text_string(&run), part_code(i));
        seen[i] |= cells > 0;
    }
    end_line(term);
}

static void draw_bars(struct terminal *term, const struct bars *chart) {
    size_t start = 0;
    double longest = 1;
    FOR_EACH (bar, chart->bars) {
        size_t width = unicode_width(safe(term, bar->name));
        start = width + GAP > start && width <= BAR_LABEL_COLUMNS ? width + GAP : start;
        longest = fmax(longest, bar_total(bar));
    }
    bool *seen = NEW_ARRAY(term->out.arena, bool, chart->parts.count);
    FOR_EACH (bar, chart->bars) {
        put_broken(term, safe(term, bar->name), NULL, 0);
        if (term->at >= start)
            end_line(term);
        move_to(term, start);
        draw_bar(term, chart, bar, (double)(term->columns - start) / longest, seen);
    }
    for (size_t i = 0; i < chart->parts.count; i++) {
        const struct pair *part = &chart->parts.items[i];
        if (!seen[i])
            continue;
        if (term->at + GAP + 2 + strlen(part->value) > term->columns)
            end_line(term);
        move_to(term, term->at ? term->at + GAP : start);
        put(term, part->name, part_code(i));
        term->spaces = 1;
        put(term, part->value, NULL);
    }
    end_line(term);
}

static void draw_heading(struct terminal *term, const struct section *section) {
    const char *parts[] = {section->title, section->subject, section->conditions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i] || !*parts[i])
            continue;
        term->spaces = term->at ? ROOMY_GAP : 0;
        put_words(term, safe(term, parts[i]), i < 2 ? bold : NULL);
    }
    end_line(term);
}

struct blob terminal_draw(struct arena *arena, const struct document *document, size_t columns,
                          bool colour) {
    struct terminal term = {.out.arena = arena, .columns = columns, .colour = colour};
    FOR_EACH (section, document->sections) {
        if (section->title && term.out.size)
            end_line(&term);
        if (section->title)
            draw_heading(&term, section);
        FOR_EACH (block, section->blocks) {
            bool follows_note = block != section->blocks.items && block[-1].text;
            if (term.out.size && !(block->text && follows_note))
                end_line(&term);
            if (block->table)
                draw_table(&term, block->table);
            else if (block->bars)
                draw_bars(&term, block->bars);
            else
                draw_note(&term, block);
        }
    }
    if (term.drew_mark) {
        end_line(&term);
        draw_note(&term, &(struct block){.text = document_cached_note, .tone = TONE_QUIET});
    }
    return text_blob(&term.out);
}
