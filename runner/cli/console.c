#include "cli/console.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "base/unicode.h"

static bool progress_shown;

static void clear_progress(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

bool console_write(struct blob text, struct error *err) {
    clear_progress();
    /* A reader that stops early, such as head, has had what it wanted. */
    return file_write_all(STDOUT_FILENO, text) || errno == EPIPE ||
           error_machine(err, "cannot write to standard output: %s", strerror(errno));
}

enum exit_status console_finish(const char *text) {
    struct error err;
    return console_write(blob_of(text), &err) ? EXIT_OK : console_fail(&err);
}

void console_note(const char *format, ...) {
    struct arena *arena = arena_create();
    va_list args;
    va_start(args, format);
    const char *note = arena_vprintf(arena, format, args);
    va_end(args);
    clear_progress();
    fprintf(stderr, "%s\n", unicode_printable(arena, note, true));
    arena_destroy(arena);
}

enum exit_status console_fail(const struct error *err) {
    console_note("jitscope: %s", err->message);
    return err->kind == ERROR_INPUT     ? EXIT_BAD_INPUT
           : err->kind == ERROR_MACHINE ? EXIT_MACHINE_LACKS
                                        : EXIT_INTERRUPTED;
}

void console_progress(const char *text) {
    size_t columns = host_terminal_columns(STDERR_FILENO);
    if (!columns || text_equal(getenv("TERM"), "dumb"))
        return;
    struct arena *arena = arena_create();
    text = unicode_printable(arena, text, false);
    fprintf(stderr, "\r%.*s\033[K", (int)unicode_prefix(text, columns - 1), text);
    progress_shown = true;
    arena_destroy(arena);
}
