#include "prepare/prepare.h"

#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "base/units.h"
#include "prepare/blanking.h"
#include "prepare/diagnostics.h"
#include "prepare/preprocess.h"
#include "prepare/shims.h"

enum { MOST_NAMED = 5, MOST_ATTEMPTS = 6 };

struct preparation {
    struct arena *arena;
    struct prepare_input input;
    struct prepared out;
    struct translation_unit unit;
    struct expansion expansion;
    struct reachable_goal goal;
    struct blanked blanked;
};

bool prepare_may_help(struct arena *arena, const char *log) {
    static const char *const signs[] = {
        "open source file",       "JIT mode",    "is undefined",
        "has no member",          "namespace",   "more than one instance",
        "dynamic initialization", "\"register\""};
    struct diagnostics errors = diagnostics_errors(arena, log);
    FOR_EACH (error, errors)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (strstr(error->message, signs[i]) && !text_equal(error->file, KERNEL_NAMES_FILE))
                return true;
    return false;
}

/* A Makefile's -I may name a toolkit's or the system's headers, which are not the user's to blank.
 */
static bool is_library_folder(struct headers *headers, const char *folder) {
    return headers_has(headers, folder, "vector_types.h") ||
           headers_has(headers, folder, "cuda/std/version") ||
           headers_has(headers, folder, "stdc-predef.h");
}

struct strings prepare_options(struct headers *headers, struct strings given) {
    struct arena *arena = headers->arena;
    struct strings options = {0}, libraries = {0};
    LIST_ADD(arena, options, "--pre-include=" SHIM_PRELUDE);
    FOR_EACH (option, given)
        if (text_starts(*option, "-I") && is_library_folder(headers, *option + 2))
            LIST_ADD(arena, libraries, path_join(arena, headers->folder, *option + 2));
        else
            LIST_ADD(arena, options, *option);
    LIST_ADD(arena, options, "-I" SHIM_FOLDER);
    FOR_EACH (folder, libraries)
        strings_printf(arena, &options, "-I%s", *folder);
    strings_extend(arena, &libraries, headers->toolkit);
    headers->toolkit = libraries;
    /* For constants and constexpr functions, which nvcc shares between host and device. */
    strings_add_once(arena, &options, "-default-device");
    return options;
}

static struct blob open_prepared(void *context, const char *path, struct blob content) {
    const struct preparation *preparation = context;
    if (text_equal(path, SHIM_PRELUDE))
        return blob_of(preparation->blanked.prelude);
    if (text_starts(path, SHIM_FOLDER "/"))
        return shims_header(preparation->arena, path + strlen(SHIM_FOLDER "/"));
    const struct unit_file *file = unit_find_file(&preparation->unit, path);
    return file ? preparation->blanked.texts[file->index] : content;
}

static struct attempt run_blanked(struct preparation *preparation) {
    preparation->blanked = blanking_run(preparation->arena, &preparation->unit,
                                        &preparation->expansion, preparation->goal);
    return preparation->input.compile(
        preparation->input.context, preparation->blanked.texts[0],
        (struct overlay){.open = open_prepared, .context = preparation}, false);
}

static const char *angled(struct arena *arena, struct strings names) {
    return arena_printf(arena, "<%s>", unicode_repair_text(arena, text_join(arena, names, ">, <")));
}

static void add_notes(struct arena *arena, const struct preparation *preparation,
                      struct strings *notes) {
    const struct blanked *blanked = &preparation->blanked;
    struct strings named = {0}, replaced = {0};
    size_t count = blanked->reachable.dropped.count;
    /* The last are the source's own, which the user knows best. */
    for (size_t i = count; i-- > 0 && named.count < MOST_NAMED;)
        strings_add_once(arena, &named, blanked->reachable.dropped.items[i]);
    if (count)
        strings_printf(arena, notes,
                       "Left out of %s as unused on the device: %zu declaration%s (%s%s).",
                       preparation->input.request->name, count, units_plural((double)count),
                       unicode_repair_text(arena, text_join(arena, named, ", ")),
                       count > named.count ? ", ..." : "");
    FOR_EACH (include, preparation->unit.includes)
        if (include->kind == INCLUDE_SHIM)
            strings_add_once(arena, &replaced, include->name);
    if (replaced.count)
        strings_printf(arena, notes, "Small stand-ins replaced %s.", angled(arena, replaced));
    if (blanked->host_headers.count)
        strings_printf(arena, notes,
                       "Includes dropped, with their macros, as not needed by device code: %s.",
                       angled(arena, blanked->host_headers));
    if (blanked->missing_headers.count)
        strings_printf(
            arena, notes,
            "Dropped as not found: %s. If an #if depends on one, add its folder to `include`.",
            angled(arena, blanked->missing_headers));
}

static const char *advise(struct arena *arena, const struct blanked *blanked,
                          const struct diagnostic *error) {
    const char *quote = strchr(error->message, '"');
    const char *name = quote ? arena_copy(arena, quote + 1, strcspn(quote + 1, "\"")) : "";
    if (strstr(error->message, "is undefined") && map_get(&blanked->reachable.host_only, name))
        return arena_printf(arena, "%s is for the host only; device code needs it __device__",
                            name);
    if (blanked->missing_headers.count)
        return arena_printf(arena, "not found: %s; add to `include`, or try `compiler: nvcc`",
                            angled(arena, blanked->missing_headers));
    if (blanked->host_headers.count || blanked->reachable.dropped.count)
        return "host code and headers were left out for NVRTC; if they are the cause, use "
               "`compiler: nvcc`";
    return NULL;
}

static bool covers(const struct preparation *preparation, const struct declaration *declaration,
                   const char *path, int line) {
    const struct expansion *expansion = &preparation->expansion;
    const size_t *groups = expansion->groups.items;
    struct unit_position first =
        expansion->origins.items[groups[declaration->first - expansion->tokens.items]].at;
    struct unit_position last =
        expansion->origins.items[groups[declaration->end - 1 - expansion->tokens.items]].at;
    return text_equal(first.file->path, path) && first.first->line <= line &&
           line <= last.first->line;
}

/* A type or constant that fails may have been kept only because a kernel has a variable of the same
 * name. Without any of that name, code that does need one fails, and none changes its meaning. */
static bool exclude_failing(struct preparation *preparation, struct diagnostics errors) {
    struct strings *excluded = &preparation->goal.excluded;
    size_t before = excluded->count;
    FOR_EACH (error, errors) {
        const char *path =
            error->file ? headers_resolve(preparation->input.headers, error->file) : NULL;
        FOR_EACH (declaration, preparation->blanked.reachable.uncertain)
            if (!error->caller_file && covers(preparation, declaration, path, error->line))
                LIST_ADD(preparation->arena, *excluded, declaration->names.items[0]);
    }
    return excluded->count > before;
}

static bool misses_excluded(const struct preparation *preparation, struct diagnostics errors) {
    FOR_EACH (error, errors)
        FOR_EACH (name, preparation->goal.excluded)
            if (strstr(error->message, arena_printf(preparation->arena, "\"%s\"", *name)))
                return true;
    return false;
}

/* An error that the author planted is meant to stop the build, and no retry mends a kernel's name.
 */
static bool may_retry(const struct preparation *preparation, struct diagnostics errors) {
    const struct blanked *blanked = &preparation->blanked;
    FOR_EACH (error, errors)
        if (strstr(error->message, "static assertion") || strstr(error->message, "#error"))
            return false;
    return errors.items->file && !text_equal(errors.items->file, KERNEL_NAMES_FILE) &&
           blanked->host_headers.count + blanked->missing_headers.count +
                   blanked->reachable.dropped.count >
               0;
}

/* Tries all device code first, as nvcc would compile it, and then less. */
static struct attempt run_attempts(struct preparation *preparation) {
    struct arena *arena = preparation->arena;
    struct attempt result = run_blanked(preparation), shown = result;
    struct diagnostic unused_error = {0};
    for (int attempt = 1; !result.succeeded; attempt++) {
        struct diagnostics errors = diagnostics_errors(arena, result.log);
        if (!misses_excluded(preparation, errors))
            shown = result;
        if (attempt == MOST_ATTEMPTS || !may_retry(preparation, errors))
            return shown;
        if (!exclude_failing(preparation, errors)) {
            if (preparation->goal.is_narrow)
                return shown;
            preparation->goal.is_narrow = true;
            unused_error = *diagnostics_errors(arena, shown.log).items;
            unused_error.source_line = NULL;
        }
        result = run_blanked(preparation);
    }
    if (unused_error.message)
        strings_printf(
            arena, &preparation->out.notes,
            "Device code that the kernel does not use was left out, because it fails: %s.",
            diagnostics_describe(arena, preparation->input.request, &unused_error));
    return result;
}

struct prepared prepare_source(struct arena *arena, struct prepare_input input) {
    /* Later compiles of the build go through its overlay too. */
    struct preparation *preparation = NEW(arena, struct preparation);
    *preparation = (struct preparation){
        .arena = arena, .input = input, .goal.kernels = input.request->kernels};
    struct prepared *out = &preparation->out;
    struct overlay overlay;
    const char *path = path_join(arena, input.headers->folder, path_name(input.request->name));
    struct blob probe =
        preprocess_setup(input.headers, path, input.source, &preparation->unit, &overlay);
    out->attempt = input.compile(input.context, probe, overlay, true);
    if (!out->attempt.succeeded) {
        if (strstr(out->attempt.log, "open source file"))
            out->advice = "add its folder to `include`";
        return *out;
    }
    preparation->expansion = expand_unit(arena, &preparation->unit, input.defines);
    out->attempt = run_attempts(preparation);
    if (!out->attempt.succeeded)
        out->advice =
            advise(arena, &preparation->blanked, diagnostics_errors(arena, out->attempt.log).items);
    add_notes(arena, preparation, &out->notes);
    return *out;
}
