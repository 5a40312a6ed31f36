#include "report/markdown.h"

#include <ctype.h>
#include <string.h>

#include "base/unicode.h"

struct page {
    struct text out;
    bool drew_mark;
};

static size_t longest_backticks(const char *text, size_t size) {
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < size; i++) {
        run = text[i] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static bool is_markup(const char *text, const char *at) {
    if (*at == '_')
        return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    /* These open a list or underline a heading only where a line starts. */
    if (strchr("-+=", *at))
        return at == text && (!at[1] || strchr(" -=", at[1]));
    if (strchr(".)", *at))
        return at > text && text + strspn(text, "0123456789") == at && (!at[1] || at[1] == ' ');
    return strchr("\\`*[]<>|&~$#", *at);
}

/* On one line. With `commands`, those become code, which copies without the backslashes. */
static void add_text(struct text *out, const char *raw, bool commands) {
    const char *text = text_trim(out->arena, unicode_printable(out->arena, raw, true));
    for (const char *at = text; *at; at++) {
        const char *start = at + (*at == '`');
        size_t command = commands ? document_command_length(text, start) : 0;
        if (command && !longest_backticks(start, command)) {
            text_printf(out, "`%.*s`", (int)command, start);
            at = start + command - (start[command] != '`');
        } else if (*at == '\n' || *at == '\t') {
            text_add(out, " ");
        } else {
            text_add(out, is_markup(text, at) ? "\\" : "");
            text_append(out, at, 1);
        }
    }
}

static void draw_table(struct page *page, const struct table *table) {
    struct text *out = &page->out;
    FOR_EACH (column, table->columns) {
        text_add(out, "| ");
        add_text(out, column->title, false);
        text_add(out, " ");
    }
    text_add(out, "|\n");
    FOR_EACH (column, table->columns)
        text_add(out, column->numeric ? "| ---: " : "| --- ");
    text_add(out, "|\n");
    for (size_t row = 0; row < table_rows(table); row++) {
        FOR_EACH (column, table->columns) {
            const struct cell *cell = &column->cells.items[row];
            text_add(out, "| ");
            add_text(out, cell->text ? cell->text : "", false);
            text_add(out, cell->cached ? "\\* " : " ");
            page->drew_mark |= cell->cached;
        }
        text_add(out, "|\n");
    }
}

static void draw_note(struct text *out, const struct block *note) {
    if (note->label) {
        text_add(out, "**");
        add_text(out, note->label, false);
        text_add(out, ":** ");
    }
    add_text(out, note->text, true);
    text_add(out, note->command ? "  " : "");
    if (note->command && strchr(note->command, '`'))
        add_text(out, note->command, false);
    else if (note->command)
        text_printf(out, "`%s`", unicode_printable(out->arena, note->command, false));
    text_add(out, "\n");
    if (!note->quote)
        return;
    const char *quote = unicode_printable(out->arena, note->quote, true);
    struct text fence = {.arena = out->arena};
    text_repeat(&fence, "`", longest_backticks(quote, strlen(quote)) + 3);
    text_printf(out, "\n%stext\n%s\n%s\n", fence.data, quote, fence.data);
}

static void start_block(struct text *out) {
    text_add(out, out->size ? "\n" : "");
}

static void draw_heading(struct text *out, const struct section *section) {
    start_block(out);
    text_add(out, "### ");
    add_text(out, section->title, false);
    if (section->subject && *section->subject) {
        text_add(out, ", ");
        add_text(out, section->subject, false);
    }
    text_add(out, "\n");
    if (section->conditions && *section->conditions) {
        start_block(out);
        draw_note(out, &(struct block){.text = section->conditions});
    }
}

struct blob markdown_draw(struct arena *arena, const struct document *document) {
    struct page page = {.out.arena = arena};
    FOR_EACH (section, document->sections) {
        if (section->title)
            draw_heading(&page.out, section);
        /* Bars only repeat the table above them. */
        FOR_EACH (block, section->blocks) {
            if (!block->bars)
                start_block(&page.out);
            if (block->table)
                draw_table(&page, block->table);
            else if (block->text)
                draw_note(&page.out, block);
        }
    }
    if (page.drew_mark) {
        start_block(&page.out);
        draw_note(&page.out, &(struct block){.text = document_cached_note});
    }
    return text_blob(&page.out);
}
