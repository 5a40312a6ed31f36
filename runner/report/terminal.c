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

struct pen {
    struct text out;
    size_t columns;
    bool colour, drew_mark;
    size_t at;     /* columns written on this line */
    size_t spaces; /* owed before the next text, so that no line ends in them */
};

static const char *safe(const struct pen *pen, const char *text) {
    return unicode_printable(pen->out.arena, text, false);
}

static void put(struct pen *pen, const char *text, const char *code) {
    if (!*text)
        return;
    text_repeat(&pen->out, " ", pen->spaces);
    pen->at += pen->spaces + unicode_width(text);
    pen->spaces = 0;
    if (pen->colour && code)
        text_printf(&pen->out, "\033[%sm%s\033[0m", code, text);
    else
        text_add(&pen->out, text);
}

static void move_to(struct pen *pen, size_t column) {
    pen->spaces = column > pen->at ? column - pen->at : 0;
}

static void end_line(struct pen *pen) {
    text_add(&pen->out, "\n");
    pen->at = pen->spaces = 0;
}

/* Fills the line with `text`, and goes on at `indent` on as many more as it needs. */
static void put_broken(struct pen *pen, const char *text, const char *code, size_t indent) {
    while (pen->at + pen->spaces + unicode_width(text) > pen->columns) {
        size_t used = pen->at + pen->spaces;
        size_t size = unicode_prefix(text, used < pen->columns ? pen->columns - used : 0);
        put(pen, arena_copy(pen->out.arena, text, size), code);
        text += size;
        end_line(pen);
        move_to(pen, indent);
    }
    put(pen, text, code);
}

/* Lines that are safe to print, with tabs as spaces. */
static struct strings safe_lines(const struct pen *pen, const char *text) {
    struct arena *arena = pen->out.arena;
    return text_split(arena, text_blank(arena, unicode_printable(arena, text, true), "\t"), '\n');
}

static void put_words(struct pen *pen, const char *line, const char *code) {
    for (const char *at = line; *at;) {
        size_t spaces = strspn(at, " ");
        pen->spaces += spaces;
        at += spaces;
        size_t opening = strspn(at, "(`\""), command = document_command_length(line, at + opening);
        size_t size = opening + command + strcspn(at + opening + command, " ");
        const char *word = arena_copy(pen->out.arena, at, size);
        if (size && pen->at && pen->at + pen->spaces + unicode_width(word) > pen->columns) {
            end_line(pen);
            move_to(pen, INDENT);
        }
        if (command)
            put(pen, word, code);
        else
            put_broken(pen, word, code, INDENT);
        at += size;
    }
}

static void put_wrapped(struct pen *pen, const char *text, const char *code) {
    struct strings lines = safe_lines(pen, text);
    FOR_EACH (line, lines) {
        if (line != lines.items) {
            end_line(pen);
            move_to(pen, INDENT);
        }
        put_words(pen, *line, code);
    }
}

static void draw_note(struct pen *pen, const struct block *note) {
    const char *code = tone_codes[note->tone];
    if (note->label) {
        put_wrapped(pen, arena_printf(pen->out.arena, "%s:", note->label), code ? code : bold);
        pen->spaces = 1;
    }
    put_wrapped(pen, note->text, note->label ? NULL : code);
    end_line(pen);
    struct strings lines = note->quote ? safe_lines(pen, note->quote) : (struct strings){0};
    FOR_EACH (line, lines) {
        move_to(pen, QUOTE_INDENT);
        put_broken(pen, *line, NULL, QUOTE_INDENT);
        end_line(pen);
    }
}

/* A column made ready to print. Its title is texts[0]. */
struct lane {
    const struct column *column;
    const char **texts;
    const char *above; /* the first words of a folded title, or NULL */
    size_t width;
    bool has_marks;
};

struct lanes {
    LIST_FIELDS(struct lane);
};

/* What is wider than half the page takes a line of its own, so that it spoils no other row. */
static void measure_lane(const struct pen *pen, struct lane *lane) {
    lane->width = lane->above ? unicode_width(lane->above) : 0;
    for (size_t i = 0; i <= lane->column->cells.count; i++) {
        size_t width = unicode_width(lane->texts[i]);
        if (width > lane->width && width + GAP < pen->columns / 2)
            lane->width = width;
    }
}

static struct lane lane_of(const struct pen *pen, const struct column *column) {
    struct lane lane = {.column = column,
                        .texts = NEW_ARRAY(pen->out.arena, const char *, column->cells.count + 1)};
    lane.texts[0] = safe(pen, column->title);
    for (size_t i = 0; i < column->cells.count; i++) {
        const struct cell *cell = &column->cells.items[i];
        lane.texts[i + 1] = cell->text ? safe(pen, cell->text) : "-";
        lane.has_marks |= cell->cached;
    }
    measure_lane(pen, &lane);
    return lane;
}

/* The same lanes with numbers' titles on two lines, where that makes them narrower. */
static struct lanes fold_titles(const struct pen *pen, struct lanes lanes) {
    struct lanes folded = {0};
    FOR_EACH (lane, lanes) {
        struct lane copy = lane_of(pen, lane->column);
        const char *title = copy.texts[0], *space = strrchr(title, ' ');
        if (space && lane->column->numeric) {
            copy.above = arena_copy(pen->out.arena, title, (size_t)(space - title));
            copy.texts[0] = space + 1;
            measure_lane(pen, &copy);
        }
        LIST_ADD(pen->out.arena, folded, copy.width < lane->width ? copy : *lane);
    }
    return folded;
}

static size_t lanes_width(struct lanes lanes, size_t gap) {
    size_t width = 0;
    FOR_EACH (lane, lanes)
        width += lane->width + lane->has_marks + (lane == lanes.items ? 0 : gap);
    return width;
}

static void draw_row(struct pen *pen, struct lanes lanes, size_t row, size_t gap) {
    size_t start = 0;
    FOR_EACH (lane, lanes) {
        const struct cell *cell = row ? &lane->column->cells.items[row - 1] : NULL;
        size_t width = unicode_width(lane->texts[row]);
        if (width && start && pen->at >= start)
            end_line(pen);
        bool to_right = lane->column->numeric && width < lane->width;
        move_to(pen, start + (to_right ? lane->width - width : 0));
        const char *code = !cell ? bold : tone_codes[cell->text ? cell->tone : TONE_QUIET];
        put_broken(pen, lane->texts[row], code, start);
        if (cell && cell->cached) {
            put(pen, "*", tone_codes[TONE_QUIET]);
            pen->drew_mark = true;
        }
        start += lane->width + lane->has_marks + gap;
    }
    end_line(pen);
}

static void draw_lanes(struct pen *pen, struct lanes lanes) {
    size_t gap = lanes_width(lanes, ROOMY_GAP) <= pen->columns ? ROOMY_GAP : GAP;
    size_t start = 0;
    FOR_EACH (lane, lanes) {
        if (lane->above) {
            move_to(pen, start + lane->width - unicode_width(lane->above));
            put(pen, lane->above, bold);
        }
        start += lane->width + lane->has_marks + gap;
    }
    if (pen->at)
        end_line(pen);
    for (size_t row = 0; row <= lanes.items[0].column->cells.count; row++)
        draw_row(pen, lanes, row, gap);
}

/* The first lane with those of one rank, in as many tables as the width calls for. */
static void draw_rank(struct pen *pen, struct lanes lanes, bool secondary, bool *drawn) {
    for (size_t next = 1; next < lanes.count;) {
        struct lanes part = {0};
        LIST_ADD(pen->out.arena, part, lanes.items[0]);
        for (; next < lanes.count; next++) {
            if (lanes.items[next].column->secondary != secondary)
                continue;
            LIST_ADD(pen->out.arena, part, lanes.items[next]);
            if (part.count > 2 && lanes_width(part, GAP) > pen->columns) {
                part.count--;
                break;
            }
        }
        if (part.count == 1)
            return;
        if (*drawn)
            end_line(pen);
        draw_lanes(pen, part);
        *drawn = true;
    }
}

/* Drops the widest secondary lane; false when there is none. */
static bool drop_secondary(struct lanes *lanes) {
    struct lane *widest = NULL;
    FOR_EACH (lane, *lanes)
        if (lane->column->secondary && (!widest || lane->width >= widest->width))
            widest = lane;
    if (widest)
        memmove(widest, widest + 1,
                (size_t)(lanes->items + --lanes->count - widest) * sizeof *widest);
    return widest != NULL;
}

static void draw_table(struct pen *pen, const struct table *table) {
    struct lanes lanes = {0};
    FOR_EACH (column, table->columns)
        LIST_ADD(pen->out.arena, lanes, lane_of(pen, column));
    while (table->brief && lanes_width(lanes, GAP) > pen->columns && drop_secondary(&lanes))
        continue;
    struct lanes whole = lanes_width(lanes, GAP) <= pen->columns ? lanes : fold_titles(pen, lanes);
    if (whole.count && lanes_width(whole, GAP) <= pen->columns) {
        draw_lanes(pen, whole);
        return;
    }
    bool drawn = false;
    draw_rank(pen, lanes, false, &drawn);
    draw_rank(pen, lanes, true, &drawn);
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
static void draw_bar(struct pen *pen, const struct bars *chart, const struct bar *bar, double scale,
                     bool *seen) {
    for (size_t i = 0; i < chart->parts.count; i++) {
        size_t cells =
            (size_t)fmin(round(bar->parts_ns.items[i] * scale), (double)(pen->columns - pen->at));
        struct text run = {.arena = pen->out.arena};
        text_repeat(&run, chart->parts.items[i].name, cells);
        put(pen, text_string(&run), part_code(i));
        seen[i] |= cells > 0;
    }
    end_line(pen);
}

static void draw_bars(struct pen *pen, const struct bars *chart) {
    size_t start = 0;
    double longest = 1;
    FOR_EACH (bar, chart->bars) {
        size_t width = unicode_width(safe(pen, bar->name));
        start = width + GAP > start && width <= BAR_LABEL_COLUMNS ? width + GAP : start;
        longest = fmax(longest, bar_total(bar));
    }
    bool *seen = NEW_ARRAY(pen->out.arena, bool, chart->parts.count);
    FOR_EACH (bar, chart->bars) {
        put_broken(pen, safe(pen, bar->name), NULL, 0);
        if (pen->at >= start)
            end_line(pen);
        move_to(pen, start);
        draw_bar(pen, chart, bar, (double)(pen->columns - start) / longest, seen);
    }
    for (size_t i = 0; i < chart->parts.count; i++) {
        const struct pair *part = &chart->parts.items[i];
        if (!seen[i])
            continue;
        if (pen->at + GAP + 2 + strlen(part->value) > pen->columns)
            end_line(pen);
        move_to(pen, pen->at ? pen->at + GAP : start);
        put(pen, part->name, part_code(i));
        pen->spaces = 1;
        put(pen, part->value, NULL);
    }
    end_line(pen);
}

static void draw_heading(struct pen *pen, const struct section *section) {
    const char *parts[] = {section->title, section->subject, section->conditions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i] || !*parts[i])
            continue;
        pen->spaces = pen->at ? ROOMY_GAP : 0;
        put_words(pen, safe(pen, parts[i]), i < 2 ? bold : NULL);
    }
    end_line(pen);
}

struct blob terminal_draw(struct arena *arena, const struct document *document, size_t columns,
                          bool colour) {
    struct pen pen = {.out.arena = arena, .columns = columns, .colour = colour};
    FOR_EACH (section, document->sections) {
        if (section->title && pen.out.size)
            end_line(&pen);
        if (section->title)
            draw_heading(&pen, section);
        FOR_EACH (block, section->blocks) {
            bool follows_note = block != section->blocks.items && block[-1].text;
            if (pen.out.size && !(block->text && follows_note))
                end_line(&pen);
            if (block->table)
                draw_table(&pen, block->table);
            else if (block->bars)
                draw_bars(&pen, block->bars);
            else
                draw_note(&pen, block);
        }
    }
    if (pen.drew_mark) {
        end_line(&pen);
        draw_note(&pen, &(struct block){.text = document_cached_note, .tone = TONE_QUIET});
    }
    return text_blob(&pen.out);
}
