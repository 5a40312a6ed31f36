#include "compile/prepare.h"

#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "base/units.h"
#include "compile/blanking.h"
#include "compile/defines.h"
#include "compile/diagnostics.h"
#include "compile/standins.h"
#include "compile/survey.h"

enum { MOST_NAMED = 5, MOST_ATTEMPTS = 6 };

struct preparation {
    struct arena *arena;
    struct unit unit;
    struct expansion expansion;
    struct reach_goal goal;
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
    return headers_get(headers, path_join(headers->arena, folder, "vector_types.h"))
               ->content.data ||
           headers_get(headers, path_join(headers->arena, folder, "cuda/std/version"))
               ->content.data ||
           headers_get(headers, path_join(headers->arena, folder, "stdc-predef.h"))->content.data;
}

static void add_options(struct job *job) {
    struct arena *arena = job->arena;
    struct headers *headers = job->pass.headers;
    struct strings options = {0}, libraries = {0};
    LIST_ADD(arena, options, "--pre-include=" STAND_IN_PRELUDE);
    FOR_EACH (option, job->pass.options)
        if (text_starts(*option, "-I") && is_library_folder(headers, *option + 2))
            LIST_ADD(arena, libraries, path_join(arena, headers->folder, *option + 2));
        else
            LIST_ADD(arena, options, *option);
    LIST_ADD(arena, options, "-I" STAND_IN_FOLDER);
    FOR_EACH (folder, libraries)
        LIST_ADD(arena, options, arena_printf(arena, "-I%s", *folder));
    FOR_EACH (folder, headers->toolkit)
        LIST_ADD(arena, libraries, *folder);
    headers->toolkit = libraries;
    /* For constants and constexpr functions, which nvcc shares between host and device. */
    if (!strings_contain(options, "-default-device"))
        LIST_ADD(arena, options, "-default-device");
    job->pass.options = options;
}

static struct blob open_prepared(void *context, const char *path, struct blob content) {
    const struct preparation *preparation = context;
    if (text_equal(path, STAND_IN_PRELUDE))
        return (struct blob){preparation->blanked.prelude, strlen(preparation->blanked.prelude)};
    if (text_starts(path, STAND_IN_FOLDER "/"))
        return standins_header(preparation->arena, path + strlen(STAND_IN_FOLDER "/"));
    const struct unit_file *file = unit_find_file(&preparation->unit, path);
    return file ? preparation->blanked.texts[file->index] : content;
}

static struct pass_result run_blanked(struct job *job, struct preparation *preparation) {
    preparation->blanked =
        blanking_run(job->arena, &preparation->unit, &preparation->expansion, preparation->goal);
    job->pass.source = preparation->blanked.texts[0];
    job->pass.overlay = (struct overlay){open_prepared, preparation};
    return job_run(job, &job->pass);
}

static const char *angled(struct arena *arena, struct strings names) {
    const char *list = arena_printf(arena, "<%s>", text_join(arena, names, ">, <"));
    return unicode_repair(arena, (struct blob){list, strlen(list)});
}

static void add_notes(struct job *job, const struct preparation *preparation) {
    struct arena *arena = job->arena;
    const struct blanked *blanked = &preparation->blanked;
    struct strings *notes = &job->build->figures.notes, named = {0}, replaced = {0};
    size_t count = blanked->reach.dropped.count;
    /* The last are the source's own, which the user knows best. */
    for (size_t i = count; i-- > 0 && named.count < MOST_NAMED;)
        if (!strings_contain(named, blanked->reach.dropped.items[i]))
            LIST_ADD(arena, named, blanked->reach.dropped.items[i]);
    const char *names = text_join(arena, named, ", ");
    if (count)
        LIST_ADD(arena, *notes,
                 arena_printf(arena,
                              "Left out of %s as unused on the device: %zu declaration%s (%s%s).",
                              job->request->name, count, units_plural((double)count),
                              unicode_repair(arena, (struct blob){names, strlen(names)}),
                              count > named.count ? ", ..." : ""));
    FOR_EACH (include, preparation->unit.includes)
        if (include->kind == INCLUDE_STAND_IN && !strings_contain(replaced, include->name))
            LIST_ADD(arena, replaced, include->name);
    if (replaced.count)
        LIST_ADD(arena, *notes,
                 arena_printf(arena, "Small stand-ins replaced %s.", angled(arena, replaced)));
    if (blanked->host_headers.count)
        LIST_ADD(
            arena, *notes,
            arena_printf(arena,
                         "Includes dropped, with their macros, as not needed by device code: %s.",
                         angled(arena, blanked->host_headers)));
    if (blanked->missing_headers.count)
        LIST_ADD(arena, *notes,
                 arena_printf(arena,
                              "Dropped as not found: %s. If an #if depends on one, add its folder "
                              "to `include`.",
                              angled(arena, blanked->missing_headers)));
}

static const char *advise(struct arena *arena, const struct blanked *blanked,
                          const struct diagnostic *error) {
    const char *quote = strchr(error->message, '"');
    const char *name = quote ? arena_copy(arena, quote + 1, strcspn(quote + 1, "\"")) : "";
    if (strstr(error->message, "is undefined") && map_get(&blanked->reach.host_only, name))
        return arena_printf(arena, "%s is for the host only; device code needs it __device__",
                            name);
    if (blanked->missing_headers.count)
        return arena_printf(arena, "not found: %s; add to `include`, or try `compiler: nvcc`",
                            angled(arena, blanked->missing_headers));
    if (blanked->host_headers.count || blanked->reach.dropped.count)
        return "host code and headers were left out for NVRTC; if they are the cause, use "
               "`compiler: nvcc`";
    return NULL;
}

static bool covers(const struct preparation *preparation, const struct declaration *declaration,
                   const char *path, int line) {
    const struct expansion *expansion = &preparation->expansion;
    const size_t *groups = expansion->groups.items;
    struct stretch first =
        expansion->origins.items[groups[declaration->first - expansion->tokens.items]].at;
    struct stretch last =
        expansion->origins.items[groups[declaration->end - 1 - expansion->tokens.items]].at;
    return text_equal(first.file->path, path) && first.first->line <= line &&
           line <= last.first->line;
}

/* A type or constant that fails may have been kept only because a kernel has a variable of the same
 * name. Without any of that name, code that does need one fails, and none changes its meaning. */
static bool spurn_failing(const struct job *job, struct preparation *preparation,
                          struct diagnostics errors) {
    struct strings *spurned = &preparation->goal.spurned;
    size_t before = spurned->count;
    FOR_EACH (error, errors) {
        const char *path = error->file ? headers_resolve(job->pass.headers, error->file) : NULL;
        FOR_EACH (declaration, preparation->blanked.reach.uncertain)
            if (!error->caller_file && covers(preparation, declaration, path, error->line))
                LIST_ADD(job->arena, *spurned, declaration->names.items[0]);
    }
    return spurned->count > before;
}

static bool misses_spurned(const struct preparation *preparation, struct diagnostics errors) {
    FOR_EACH (error, errors)
        FOR_EACH (name, preparation->goal.spurned)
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
                   blanked->reach.dropped.count >
               0;
}

/* Tries all device code first, as nvcc would compile it, and then less. */
static struct pass_result run_attempts(struct job *job, struct preparation *preparation) {
    struct arena *arena = job->arena;
    struct pass_result result = run_blanked(job, preparation), shown = result;
    struct diagnostic unused_error = {0};
    for (int attempt = 1; !result.succeeded; attempt++) {
        struct diagnostics errors = diagnostics_errors(arena, result.log);
        if (!misses_spurned(preparation, errors))
            shown = result;
        if (attempt == MOST_ATTEMPTS || !may_retry(preparation, errors))
            return shown;
        if (!spurn_failing(job, preparation, errors)) {
            if (preparation->goal.is_narrow)
                return shown;
            preparation->goal.is_narrow = true;
            unused_error = *diagnostics_errors(arena, shown.log).items;
            unused_error.source_line = NULL;
        }
        result = run_blanked(job, preparation);
    }
    if (unused_error.message)
        LIST_ADD(arena, job->build->figures.notes,
                 arena_printf(
                     arena,
                     "Device code that the kernel does not use was left out, because it fails: %s.",
                     diagnostics_describe(arena, job->request, &unused_error)));
    return result;
}

struct pass_result prepare_and_run(struct job *job) {
    struct arena *arena = job->arena;
    struct preparation *preparation = NEW(arena, struct preparation);
    preparation->arena = arena;
    add_options(job);
    struct pass_result result = {.log = survey_run(job, job_probe(job), &preparation->unit)};
    if (result.log) {
        if (strstr(result.log, "open source file"))
            job->advice = "add its folder to `include`";
        return result;
    }
    preparation->expansion =
        expand_unit(arena, &preparation->unit, defines_all(arena, job->request));

    preparation->goal.kernels = job->request->kernels;
    result = run_attempts(job, preparation);
    if (!result.succeeded)
        job->advice =
            advise(arena, &preparation->blanked, diagnostics_errors(arena, result.log).items);
    add_notes(job, preparation);
    return result;
}
