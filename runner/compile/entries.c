#include "compile/entries.h"

#include <assert.h>
#include <elf.h>
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "prepare/diagnostics.h"

#define EXPORTED "extern \"C\" __attribute__((visibility(\"default\")))"

const char entries_version_script[] =
    "{ global: jitscope_entry_*; jitscope_last_error; local: *; };\n";

const char *entries_symbol(struct arena *arena, size_t index) {
    return arena_printf(arena, "jitscope_entry_%zu", index);
}

const char *entries_target(struct arena *arena, size_t index) {
    return arena_printf(arena, "jitscope_target_%zu", index);
}

/* A ".so" may also be a linker script, which is never loaded. */
static bool is_loaded(const struct link_item *item) {
    char magic[SELFMAG];
    struct error ignored;
    return item->kind == LINK_SHARED && file_read_part(item->path, 0, magic, SELFMAG, &ignored) &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void add_support(struct text *text, struct link_list link) {
    text_printf(text,
                "\n\n#define JITSCOPE_CALL_BAD_STATUS (%d)\n#define JITSCOPE_CALL_THREW (%d)\n"
                "#define JITSCOPE_CALL_WRONG_LIBRARY (%d)\n#define JITSCOPE_LIBRARIES",
                CALL_BAD_STATUS, CALL_THREW, CALL_WRONG_LIBRARY);
    FOR_EACH (item, link) {
        if (!is_loaded(item))
            continue;
        text_add(text, " \"");
        for (const char *at = item->path; *at; at++)
            text_printf(text, "\\%03o", (unsigned char)*at);
        text_add(text, "\",");
    }
    const char *support = embedded_text("compile/entries.cuh");
    assert(support);
    text_add(text, "\n#line 1 \"" ENTRIES_SUPPORT_FILE "\"\n");
    text_add(text, support);
}

const char *entries_source(struct arena *arena, struct strings kernels, struct strings calls,
                           struct link_list link) {
    struct text text = {.arena = arena};
    size_t index = 0;
    add_support(&text, link);
    text_add(&text, "#line 2 \"" KERNEL_NAMES_FILE "\"\n");
    FOR_EACH (kernel, kernels)
        text_printf(&text, EXPORTED " void *%s(void) { return jitscope_kernel((void *)(%s)); }\n",
                    entries_symbol(arena, index++), *kernel);
    FOR_EACH (call, calls) {
        const char *target = entries_target(arena, index);
        text_printf(&text,
                    "__attribute__((used)) auto *%s = %s; " EXPORTED
                    " int %s(void **jitscope_arguments) { "
                    "return jitscope_call(%s, jitscope_arguments); }\n",
                    target, *call, entries_symbol(arena, index++), target);
    }
    return text_string(&text);
}
