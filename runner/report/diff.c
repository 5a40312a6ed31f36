#include "report/diff.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "report/diff_summary.h"
#include "report/terminal.h"

enum { MIN_TWO_COLUMNS = 100, MAX_SIDE_COLUMNS = 76, CONTEXT_ROWS = 3, LONE_ROWS = 8 };

static const char bold[] = "1", quiet[] = "2", removed[] = "31", added[] = "32";

struct sheet {
    struct text out;
    struct diff_view view;
    size_t side; /* columns for each of two sides; 0 when there is room for only one */
};

static struct sheet start_sheet(struct arena *arena, struct diff_view view,
                                const struct document *summary) {
    struct sheet sheet = {{.arena = arena}, view};
    if (view.columns >= MIN_TWO_COLUMNS)
        sheet.side = (view.columns - 3) / 2;
    sheet.side = sheet.side < MAX_SIDE_COLUMNS ? sheet.side : MAX_SIDE_COLUMNS;
    struct blob head =
        terminal_draw(arena, summary, view.columns ? view.columns : TERMINAL_COLUMNS, view.colour);
    text_append(&sheet.out, head.data, head.size);
    text_add(&sheet.out, "\n");
    return sheet;
}

static const char *safe(const struct sheet *sheet, const char *text) {
    char *copy = arena_strdup(sheet->out.arena, text ? text : "");
    for (char *tab = copy; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return unicode_printable(sheet->out.arena, copy, false);
}

static void put(struct sheet *sheet, const char *text, const char *code) {
    if (sheet->view.colour && code && *text)
        text_printf(&sheet->out, "\033[%sm%s\033[0m", code, text);
    else
        text_add(&sheet->out, text);
}

static void put_line(struct sheet *sheet, const char *prefix, const char *text, const char *code) {
    put(sheet, arena_printf(sheet->out.arena, "%s%s", prefix, safe(sheet, text)), code);
    text_add(&sheet->out, "\n");
}

/* Takes what fits in a side off `*text`. */
static const char *take_side(const struct sheet *sheet, const char **text, const char *indent) {
    size_t size = unicode_prefix(*text, sheet->side - strlen(indent));
    const char *space = (*text)[size] ? memrchr(*text, ' ', size) : NULL;
    size = space && space > *text + size / 2 ? (size_t)(space - *text) + 1 : size;
    *text += size;
    const char *start = *text - size;
    size -= size && start[size - 1] == ' ';
    return arena_printf(sheet->out.arena, "%s%.*s", size ? indent : "", (int)size, start);
}

/* What is too long goes on in the next line: cutting it could hide the difference. */
static void put_sides(struct sheet *sheet, const char *left, const char *mark, const char *right,
                      const char *left_code, const char *right_code) {
    left = safe(sheet, left);
    right = safe(sheet, right);
    for (const char *indent = ""; *left || *right; indent = "      ") {
        const char *a = take_side(sheet, &left, indent), *b = take_side(sheet, &right, indent);
        put(sheet, a, left_code);
        if (*b || *mark != ' ') {
            text_repeat(&sheet->out, " ", sheet->side - unicode_width(a) + 1);
            text_printf(&sheet->out, "%s%s", mark, *b ? " " : "");
            put(sheet, b, right_code);
        }
        text_add(&sheet->out, "\n");
    }
}

static const char *indented(const struct sheet *sheet, const char *text) {
    return text ? arena_printf(sheet->out.arena, "  %s", text) : NULL;
}

/* Rows that all differ, or that all do not. */
static void put_rows(struct sheet *sheet, const struct diff_row *rows, size_t count) {
    for (const struct diff_row *row = rows; row < rows + count; row++) {
        const char *left = row->sides[0], *right = row->sides[1];
        const char *mark = !row->differs ? " " : !right ? "<" : !left ? ">" : "|";
        if (sheet->side)
            put_sides(sheet, indented(sheet, left), mark, indented(sheet, right),
                      row->differs ? removed : NULL, row->differs ? added : NULL);
        else if (left)
            put_line(sheet, row->differs ? "-  " : "   ", left, row->differs ? removed : NULL);
    }
    for (const struct diff_row *row = rows; row < rows + count; row++)
        if (!sheet->side && row->differs && row->sides[1])
            put_line(sheet, "+  ", row->sides[1], added);
}

static void put_gap(struct sheet *sheet, size_t count, const char *what) {
    put_line(sheet, sheet->side ? "  " : "   ",
             arena_printf(sheet->out.arena, "... %zu %s", count, what), quiet);
}

/* A hundred instructions that only one side has would scroll the other side off the screen. */
static void put_differences(struct sheet *sheet, const struct diff_row *rows, size_t count) {
    size_t shown = LONE_ROWS;
    for (size_t i = 0; i < count; i++)
        shown += rows[i].sides[0] && rows[i].sides[1];
    if (!sheet->view.columns || count <= shown + LONE_ROWS) {
        put_rows(sheet, rows, count);
        return;
    }
    put_rows(sheet, rows, shown);
    put_gap(sheet, count - shown,
            rows[shown].sides[0] ? "more removed; --all shows them"
                                 : "more added; --all shows them");
}

static void put_group_rows(struct sheet *sheet, const struct diff_group *group) {
    const struct diff_row *rows = group->rows.items;
    for (size_t first = 0, end; first < group->rows.count; first = end) {
        for (end = first; end < group->rows.count && rows[end].differs == rows[first].differs;)
            end++;
        size_t head = first > 0 ? CONTEXT_ROWS : 0,
               tail = end < group->rows.count ? CONTEXT_ROWS : 0;
        if (sheet->view.all || (!rows[first].differs && end - first <= head + tail + 1)) {
            put_rows(sheet, rows + first, end - first);
        } else if (rows[first].differs) {
            put_differences(sheet, rows + first, end - first);
        } else {
            put_rows(sheet, rows + first, head);
            put_gap(sheet, end - first - head - tail, "the same");
            put_rows(sheet, rows + end - tail, tail);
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
    struct document summary = diff_summary(arena, view, results, 2, diff);
    struct sheet sheet = start_sheet(arena, view, &summary);
    /* Equal code from two sources can be attributed to lines that do not pair. */
    bool is_same = !view.is_ptx && diff_is_same_code(results);
    if (!view.all && (is_same || diff->changes[DIFF_CHANGED] == 0))
        return (struct blob){sheet.out.data, sheet.out.size - 1};
    if (sheet.side) {
        put_sides(&sheet, results[0]->variant, " ", results[1]->variant, bold, bold);
    } else {
        put_line(&sheet, "--- ", results[0]->variant, bold);
        put_line(&sheet, "+++ ", results[1]->variant, bold);
    }
    FOR_EACH (group, diff->groups) {
        bool is_open = view.all || group->change == DIFF_CHANGED;
        put_line(&sheet, sheet.side ? "" : "@@ ", group_heading(arena, group),
                 is_open ? bold : quiet);
        if (is_open)
            put_group_rows(&sheet, group);
    }
    return text_blob(&sheet.out);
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
    struct document summary = diff_summary(arena, view, &result, 1, NULL);
    struct sheet sheet = start_sheet(arena, view, &summary);
    struct strings *files = NEW_ARRAY(arena, struct strings, listing->files.count);
    for (size_t i = 0; i < listing->files.count; i++)
        files[i] = text_split(arena, listing->files.items[i].text, '\n');
    struct listing_line shown = {0};
    struct listing_lines lines = view.is_ptx ? listing->ptx : listing->sass;
    FOR_EACH (line, lines) {
        bool is_label = text_ends(line->text, ":"), is_function = text_ends(line->text, "():");
        bool moves = !is_label && (line->file != shown.file || line->line != shown.line);
        const char *source = moves ? source_of(arena, listing, files, line) : NULL;
        const char *text = is_label ? line->text : indented(&sheet, line->text);
        shown = moves || is_function ? *line : shown;
        if (sheet.side) {
            put_sides(&sheet, source, " ", text, NULL, is_function ? bold : NULL);
            continue;
        }
        if (source)
            put_line(&sheet, "// ", source, quiet);
        put_line(&sheet, "", text, is_function ? bold : NULL);
    }
    return text_blob(&sheet.out);
}
