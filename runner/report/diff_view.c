#include "report/diff_view.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "report/diff_summary.h"
#include "report/terminal.h"

enum { MIN_TWO_COLUMNS = 100, MAX_SIDE_COLUMNS = 76, CONTEXT_ROWS = 3, LONE_ROWS = 8 };

static const char bold[] = "1", quiet[] = "2", removed[] = "31", added[] = "32";

struct printer {
    struct text out;
    struct diff_view view;
    size_t side; /* columns for each of two sides; 0 when there is room for only one */
};

static struct printer start_printer(struct arena *arena, struct diff_view view,
                                    const struct result *const *results, const struct diff *diff) {
    struct document summary =
        diff_summary(arena, view.title, view.subject, view.is_ptx, results, diff);
    struct printer printer = {.out.arena = arena, .view = view};
    if (view.columns >= MIN_TWO_COLUMNS)
        printer.side = (view.columns - 3) / 2;
    printer.side = printer.side < MAX_SIDE_COLUMNS ? printer.side : MAX_SIDE_COLUMNS;
    struct blob head =
        terminal_draw(arena, &summary, view.columns ? view.columns : TERMINAL_COLUMNS, view.colour);
    text_append(&printer.out, head.data, head.size);
    text_add(&printer.out, "\n");
    return printer;
}

static const char *safe(const struct printer *printer, const char *text) {
    struct arena *arena = printer->out.arena;
    return unicode_printable(arena, text_blank(arena, text ? text : "", "\t"), false);
}

static void put(struct printer *printer, const char *text, const char *code) {
    if (printer->view.colour && code && *text)
        text_printf(&printer->out, "\033[%sm%s\033[0m", code, text);
    else
        text_add(&printer->out, text);
}

static void put_line(struct printer *printer, const char *prefix, const char *text,
                     const char *code) {
    put(printer, arena_printf(printer->out.arena, "%s%s", prefix, safe(printer, text)), code);
    text_add(&printer->out, "\n");
}

/* Takes what fits in a side off `*text`. */
static const char *take_side(const struct printer *printer, const char **text, const char *indent) {
    size_t size = unicode_prefix(*text, printer->side - strlen(indent));
    const char *space = (*text)[size] ? memrchr(*text, ' ', size) : NULL;
    size = space && space > *text + size / 2 ? (size_t)(space - *text) + 1 : size;
    *text += size;
    const char *start = *text - size;
    size -= size && start[size - 1] == ' ';
    return arena_printf(printer->out.arena, "%s%.*s", size ? indent : "", (int)size, start);
}

/* What is too long goes on in the next line: cutting it could hide the difference. */
static void put_sides(struct printer *printer, const char *left, const char *mark,
                      const char *right, const char *left_code, const char *right_code) {
    left = safe(printer, left);
    right = safe(printer, right);
    for (const char *indent = ""; *left || *right; indent = "      ") {
        const char *a = take_side(printer, &left, indent), *b = take_side(printer, &right, indent);
        put(printer, a, left_code);
        if (*b || *mark != ' ') {
            text_repeat(&printer->out, " ", printer->side - unicode_width(a) + 1);
            text_printf(&printer->out, "%s%s", mark, *b ? " " : "");
            put(printer, b, right_code);
        }
        text_add(&printer->out, "\n");
    }
}

static const char *indented(const struct printer *printer, const char *text) {
    return text ? arena_printf(printer->out.arena, "  %s", text) : NULL;
}

/* Rows that all differ, or that all do not. */
static void put_rows(struct printer *printer, const struct diff_row *rows, size_t count) {
    for (const struct diff_row *row = rows; row < rows + count; row++) {
        const char *left = row->sides[0], *right = row->sides[1];
        const char *mark = !row->differs ? " " : !right ? "<" : !left ? ">" : "|";
        if (printer->side)
            put_sides(printer, indented(printer, left), mark, indented(printer, right),
                      row->differs ? removed : NULL, row->differs ? added : NULL);
        else if (left)
            put_line(printer, row->differs ? "-  " : "   ", left, row->differs ? removed : NULL);
    }
    for (const struct diff_row *row = rows; row < rows + count; row++)
        if (!printer->side && row->differs && row->sides[1])
            put_line(printer, "+  ", row->sides[1], added);
}

static void put_gap(struct printer *printer, size_t count, const char *what) {
    put_line(printer, printer->side ? "  " : "   ",
             arena_printf(printer->out.arena, "... %zu %s", count, what), quiet);
}

/* A hundred instructions that only one side has would scroll the other side off the screen. */
static void put_differences(struct printer *printer, const struct diff_row *rows, size_t count) {
    size_t shown = LONE_ROWS;
    for (size_t i = 0; i < count; i++)
        shown += rows[i].sides[0] && rows[i].sides[1];
    if (!printer->view.columns || count <= shown + LONE_ROWS) {
        put_rows(printer, rows, count);
        return;
    }
    put_rows(printer, rows, shown);
    put_gap(printer, count - shown,
            rows[shown].sides[0] ? "more removed; --all shows them"
                                 : "more added; --all shows them");
}

static void put_group_rows(struct printer *printer, const struct diff_group *group) {
    const struct diff_row *rows = group->rows.items;
    for (size_t first = 0, end; first < group->rows.count; first = end) {
        for (end = first; end < group->rows.count && rows[end].differs == rows[first].differs;)
            end++;
        size_t head = first > 0 ? CONTEXT_ROWS : 0,
               tail = end < group->rows.count ? CONTEXT_ROWS : 0;
        if (printer->view.all || (!rows[first].differs && end - first <= head + tail + 1)) {
            put_rows(printer, rows + first, end - first);
        } else if (rows[first].differs) {
            put_differences(printer, rows + first, end - first);
        } else {
            put_rows(printer, rows + first, head);
            put_gap(printer, end - first - head - tail, "the same");
            put_rows(printer, rows + end - tail, tail);
        }
    }
}

static const char *group_heading(struct arena *arena, const struct diff_group *group) {
    struct text text = {.arena = arena};
    const int64_t *lines = group->lines;
    if (!group->path)
        text_printf(&text, "%s(), without source lines", group->function);
    else
        text_printf(&text, "%s:%" PRId64, path_name(group->path), lines[0] ? lines[0] : lines[1]);
    if (lines[0] && lines[1] && lines[0] != lines[1])
        text_printf(&text, " → %" PRId64, lines[1]);
    if (group->source)
        text_printf(&text, "  %s", group->source);
    if (group->change == DIFF_CHANGED)
        text_printf(&text, "  (%zu → %zu)", group->counts[0], group->counts[1]);
    else
        text_printf(&text, "  (%zu, %s)", group->counts[0],
                    group->change == DIFF_SAME ? "the same" : "reordered");
    return text_string(&text);
}

struct blob diff_draw(struct arena *arena, struct diff_view view,
                      const struct result *const results[2], const struct diff *diff) {
    struct printer printer = start_printer(arena, view, results, diff);
    /* Equal code from two sources can be attributed to lines that do not pair. */
    bool is_same = !view.is_ptx && diff_is_same_code(results);
    if (!view.all && (is_same || diff->changes[DIFF_CHANGED] == 0))
        return (struct blob){.data = printer.out.data, .size = printer.out.size - 1};
    if (printer.side) {
        put_sides(&printer, results[0]->variant, " ", results[1]->variant, bold, bold);
    } else {
        put_line(&printer, "--- ", results[0]->variant, bold);
        put_line(&printer, "+++ ", results[1]->variant, bold);
    }
    FOR_EACH (group, diff->groups) {
        bool is_open = view.all || group->change == DIFF_CHANGED;
        put_line(&printer, printer.side ? "" : "@@ ", group_heading(arena, group),
                 is_open ? bold : quiet);
        if (is_open)
            put_group_rows(&printer, group);
    }
    return text_blob(&printer.out);
}

/* "12  y[i] = x[i];", with the file's name unless it is the main source. */
static const char *source_of(struct arena *arena, const struct listing *listing,
                             const struct strings *files, const struct listing_line *line) {
    if (line->line < 1 || (uint64_t)line->file >= listing->files.count ||
        (uint64_t)line->line > files[line->file].count)
        return "(no source line)";
    const char *name = path_name(listing->files.items[line->file].path);
    return arena_printf(arena, "%s%s%" PRId64 "  %s", line->file ? name : "", line->file ? ":" : "",
                        line->line, text_trim(arena, files[line->file].items[line->line - 1]));
}

struct blob diff_draw_listing(struct arena *arena, struct diff_view view,
                              const struct result *result, const struct listing *listing) {
    struct printer printer = start_printer(arena, view, &result, NULL);
    struct strings *files = NEW_ARRAY(arena, struct strings, listing->files.count);
    for (size_t i = 0; i < listing->files.count; i++)
        files[i] = text_split(arena, listing->files.items[i].text, '\n');
    struct listing_line shown = {0};
    struct listing_lines lines = view.is_ptx ? listing->ptx : listing->sass;
    FOR_EACH (line, lines) {
        bool is_label = text_ends(line->text, ":"), is_function = text_ends(line->text, "():");
        bool moves = !is_label && (line->file != shown.file || line->line != shown.line);
        const char *source = moves ? source_of(arena, listing, files, line) : NULL;
        const char *text = is_label ? line->text : indented(&printer, line->text);
        shown = moves || is_function ? *line : shown;
        if (printer.side) {
            put_sides(&printer, source, " ", text, NULL, is_function ? bold : NULL);
            continue;
        }
        if (source)
            put_line(&printer, "// ", source, quiet);
        put_line(&printer, "", text, is_function ? bold : NULL);
    }
    return text_blob(&printer.out);
}
