#include "experiment/lessons.h"

#include "base/file.h"
#include "base/unicode.h"
#include "cli/console.h"
#include "cli/outputs.h"

static enum exit_status list(struct arena *arena, struct lessons lessons) {
    struct document document = {0};
    struct section *section = LIST_PUSH(arena, document.sections);
    FOR_EACH (lesson, lessons)
        LIST_ADD(arena, section->blocks,
                 {.role = "note",
                  .label = lesson->name,
                  .text = text_blank(arena, lesson->about, "\n")});
    section = LIST_PUSH(arena, document.sections);
    LIST_ADD(arena, section->blocks,
             {.role = "note", .text = "To copy one here:", .command = "jitscope lessons 1"});
    struct blob text = outputs_draw(arena, &document);
    return console_finish(arena_copy(arena, text.data, text.size));
}

static enum exit_status lessons(const struct arguments *arguments) {
    struct arena *arena = arguments->arena;
    struct strings operands = arguments->operands;
    struct lessons all;
    struct error err;
    if (!lessons_read(arena, &all, &err))
        return console_fail(&err);
    if (!operands.count)
        return list(arena, all);
    const char *folder = operands.count > 1 ? operands.items[1] : ".";
    const struct lesson *lesson = lessons_find(arena, all, operands.items[0], &err);
    if (!lesson || !lesson_copy(arena, lesson, folder, &err))
        return console_fail(&err);
    struct text paths = {.arena = arena};
    FOR_EACH (file, lesson->files)
        text_printf(&paths, "%s\n",
                    unicode_printable(arena, path_join(arena, folder, file->name), false));
    enum exit_status status = console_finish(text_string(&paths));
    const char *experiment = path_join(arena, folder, arena_printf(arena, "%s.yaml", lesson->name));
    console_note("Now: jitscope run %s", text_shell_word(arena, experiment));
    return status;
}

const struct command lessons_command = {
    .name = "lessons",
    .operands = "[LESSON [DIR]]",
    .max_operands = 2,
    .summary = "List the lessons, or copy one here, ready to run and edit.",
    .about =
        "LESSON is a number or a name. It prints the files' paths, the experiment's first, and "
        "never replaces\na file that you changed.",
    .run = lessons,
};
