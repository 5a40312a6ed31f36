#include <stdlib.h>
#include <string.h>

#include "inspect/code_hash.h"
#include "inspect/image.h"
#include "inspect/mix.h"
#include "inspect/sass.h"

static int64_t larger(int64_t a, uint64_t b) {
    return (int64_t)b > a ? (int64_t)b : a;
}

/* What follows `label` in `line`, up to any of `stops`; NULL when the label is not there. */
static const char *word_after(struct arena *arena, const char *line, const char *label,
                              const char *stops) {
    const char *at = strstr(line, label);
    return at ? arena_copy(arena, at + strlen(label), strcspn(at + strlen(label), stops)) : NULL;
}

/* ptxas reports on a kernel and then on its private copies of its callees, which the cubin calls
 * $kernel$callee. Functions with sections of their own are reported once, anywhere. */
static void read_spills(struct arena *arena, const struct cubin *cubin,
                        struct cubin_functions functions, const char *log, struct code *code) {
    struct map wanted = {.arena = arena};
    FOR_EACH (function, functions)
        map_put(&wanted, (*function)->name, *function);
    struct strings lines = text_split(arena, log, '\n'), counted = {0};
    const char *kernel = "", *subject = NULL;
    double stores = 0, loads = 0;
    FOR_EACH (line, lines) {
        const char *entry = word_after(arena, *line, "Compiling entry function '", "'");
        const char *stored = word_after(arena, *line, "stack frame, ", " ");
        const char *loaded = word_after(arena, *line, "spill stores, ", " ");
        kernel = entry ? entry : kernel;
        if (subject && stored && loaded) {
            const char *copy = arena_printf(arena, "$%s$%s", kernel, subject);
            bool is_copy = map_get(&cubin->symbols_by_name, copy) != NULL;
            const char *name = is_copy ? copy : subject;
            if (map_get(&wanted, is_copy ? kernel : subject) && !strings_contain(counted, name)) {
                LIST_ADD(arena, counted, name);
                stores += strtod(stored, NULL);
                loads += strtod(loaded, NULL);
            }
        }
        subject = word_after(arena, *line, "Function properties for ", " \r");
    }
    FOR_EACH (function, functions)
        if ((*function)->is_kernel && !strings_contain(counted, (*function)->name))
            return;
    code->spill_store_bytes = stores;
    code->spill_load_bytes = loads;
    code->spill_bytes = stores + loads;
}

struct code *image_code(struct arena *arena, struct blob image, struct strings symbols,
                        const char *ptxas_log, struct error *err) {
    struct cubin cubin;
    struct cubin_functions functions;
    if (!cubin_read(arena, image, &cubin, err) ||
        !cubin_reach(arena, &cubin, symbols, &functions, err))
        return NULL;
    struct code *code = layout_new(arena, &code_layout);
    code->hash = code_hash(arena, &cubin, symbols);
    code->arch = arch_name(arena, cubin.arch);
    code->debug = cubin_section(&cubin, ".nv_debug_info_reg_sass", "")->size > 0;
    code->mix = sass_is_known(cubin.arch.number) ? NEW(arena, struct mix) : NULL;
    FOR_EACH (item, functions) {
        const struct cubin_symbol *function = *item;
        struct blob text = sass_trim(function->section->bytes, cubin.arch.number);
        code->instructions += sass_count(text, cubin.arch.number);
        if (code->mix)
            mix_add(code->mix, text, cubin.arch.number);
        if (!function->is_kernel)
            continue;
        code->registers = larger(code->registers, function->registers);
        code->stack_bytes = larger(code->stack_bytes, function->stack_bytes);
        code->shared_bytes = larger(code->shared_bytes, cubin_shared_bytes(&cubin, function));
    }
    if (ptxas_log)
        read_spills(arena, &cubin, functions, ptxas_log, code);
    return code;
}
