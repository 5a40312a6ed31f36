#include "report/capture_list.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/units.h"

static const struct {
    const char *word;
    enum tone tone;
} agreements[] = {
    [AGREEMENT_NONE] = {.word = NULL},
    [AGREEMENT_IDENTICAL] = {.word = "identical", .tone = TONE_GOOD},
    [AGREEMENT_CLOSE] = {.word = "close", .tone = TONE_GOOD},
    [AGREEMENT_UNREPEATABLE] = {.word = "unrepeatable", .tone = TONE_DOUBT},
    [AGREEMENT_UNCHECKED] = {.word = "unchecked", .tone = TONE_DOUBT},
    [AGREEMENT_SAME_CODE] = {.word = "same code", .tone = TONE_GOOD},
    [AGREEMENT_DIFFERS] = {.word = "differs", .tone = TONE_BAD},
};

static struct cell agreement_cell(enum agreement agreement) {
    return cell_of(agreements[agreement].word, agreements[agreement].tone);
}

static const char *label_of(const struct captured_kernel *kernel) {
    return kernel->path ? path_name(kernel->path) : kernel->label ? kernel->label : kernel->name;
}

static void add_row(struct arena *arena, struct table *table,
                    const struct captured_kernel *kernel) {
    table_add_row(
        arena, table, cell_plain(label_of(kernel)), cell_percent(arena, kernel->share),
        cell_number(isnan(kernel->launches) ? NULL : arena_printf(arena, "%.0f", kernel->launches),
                    kernel->launches),
        cell_number(kernel->path ? units_bytes(arena, kernel->data_bytes) : NULL,
                    kernel->data_bytes),
        kernel->path ? agreement_cell(kernel->original) : cell_of("not captured", TONE_BAD),
        agreement_cell(kernel->path ? kernel->rebuilt : AGREEMENT_NONE),
        cell_plain(kernel->path && strchr(kernel->name, '<') ? kernel->label : NULL));
}

/* Kernels of which the same is said share a note. */
static void add_note(struct arena *arena, struct section *section, const char *label,
                     const char *lead, const char *text, enum tone tone) {
    if (!text)
        return;
    text = arena_printf(arena, "%s%s%s", lead, text, text_ends(text, ".") ? "" : ".");
    FOR_EACH (block, section->blocks)
        if (block->label && text_equal(block->text, text)) {
            block->label = arena_printf(arena, "%s, %s", block->label, label);
            return;
        }
    LIST_ADD(arena, section->blocks, {.role = "note", .label = label, .text = text, .tone = tone});
}

static void add_notes(struct arena *arena, struct section *section,
                      const struct captured_kernel *kernel) {
    const char *label = label_of(kernel);
    add_note(arena, section, label, "not captured: ", kernel->refusal, TONE_BAD);
    if (!kernel->path)
        return;
    add_note(arena, section, label, "", kernel->remark, TONE_DOUBT);
    add_note(arena, section, label,
             kernel->rebuilt ? "rebuilt, " : "not rebuilt: ", kernel->rebuild_remark, TONE_DOUBT);
}

struct document capture_list(struct arena *arena, const struct capture *capture,
                             const char *ending) {
    struct document document = {0};
    struct section *section = LIST_PUSH(arena, document.sections);
    struct table *table = table_new(arena, "experiment", ">share", ">launches", ">memory",
                                    "original", "rebuilt", "instance");
    table->columns.items[table->columns.count - 1].secondary = table->brief = true;
    const struct captured_kernel *first = NULL;
    int64_t written = 0;
    FOR_EACH (kernel, capture->kernels) {
        add_row(arena, table, kernel);
        first = first || !kernel->path ? first : kernel;
        written += kernel->path != NULL;
    }
    section->title = capture->command;
    section->conditions = ending;
    section_add_table(arena, section, "kernels", table);
    FOR_EACH (kernel, capture->kernels)
        add_notes(arena, section, kernel);
    if (!first)
        return document;
    LIST_ADD(
        arena, section->blocks,
        {.role = "answer",
         .text = arena_printf(
             arena, "%s holds %s and %s of the program's data, which only you can read.%s Next:",
             capture->folder, units_count(arena, written, "experiment"),
             units_bytes(arena, capture->bytes),
             capture->has_sources ? "" : " To rebuild a kernel with other flags, add --source."),
         .command = arena_printf(arena, "jitscope run %s", text_shell_word(arena, first->path))});
    return document;
}
