#include "capture/capturing.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/units.h"
#include "bind/fit.h"
#include "capture/data_folder.h"
#include "capture/replay.h"
#include "capture/roll.h"
#include "inspect/cubin.h"
#include "inspect/names.h"
#include "observe/profiling.h"

enum { LONGEST_FILE_NAME = 40, DEFAULT_STACK_BYTES = 1024, DEFAULT_HEAP_BYTES = 8 << 20 };

struct capturing {
    struct arena *arena;
    const struct capture_options *options;
    struct capture *capture;
    const char *data_folder;
    struct own_sources *sources;
    struct engine *engine;
    struct roll entries;
    struct strings file_names;
    struct drafts drafts;
    struct error *err;
};

/* Experiments are edited, so none may be overwritten. */
static bool make_folder(struct arena *arena, const char *folder, struct error *err) {
    if (file_exists(folder) && !file_is_folder(folder))
        return error_input(err, "--out takes a folder, and %s is a file", folder);
    if (!file_make_folder(folder, err)) /* first, since new/../old means nothing before that */
        return false;
    if (file_glob_in(arena, folder, "*").count)
        return error_input(err, "%s is not empty; give --out a new folder, or empty that one",
                           folder);
    return chmod(folder, S_IRWXU) == 0 ||
           error_machine(err, "cannot make %s private: %s", folder, strerror(errno));
}

static bool run_program(struct capturing *capturing, struct program_outcome *outcome) {
    struct arena *arena = capturing->arena;
    const struct capture_options *options = capturing->options;
    struct program_spec spec = {.argv = options->argv, .mode = "capture"};
    strings_printf(arena, &spec.environment, SNAPSHOT_FOLDER "=%s",
                   path_absolute(arena, capturing->data_folder));
    strings_printf(arena, &spec.environment, SNAPSHOT_KERNELS "=%s",
                   text_join(arena, options->kernels, "\n"));
    strings_printf(arena, &spec.environment, SNAPSHOT_LAUNCH "=%" PRId64, options->launch);
    strings_printf(arena, &spec.environment, SNAPSHOT_MOST_BYTES "=%.0f", options->most_bytes);
    const struct profile *profile = profiling_record(
        arena, spec, layout_new(arena, &call_costs_layout), outcome, capturing->err);
    if (profile)
        capturing->entries = roll_make(arena, data_folder_read(arena, capturing->data_folder),
                                       profile, options->kernels, options->launch);
    return profile != NULL;
}

/* Names that differ only in case are one file on some systems. */
static const char *new_path(struct capturing *capturing, const char *kernel) {
    struct arena *arena = capturing->arena;
    char *stem = arena_printf(arena, "%.*s", LONGEST_FILE_NAME, names_plain(arena, kernel));
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    size_t namesakes = 0;
    FOR_EACH (taken, capturing->file_names)
        namesakes += strcasecmp(*taken, stem) == 0;
    LIST_ADD(arena, capturing->file_names, stem);
    return path_join(arena, capturing->options->folder,
                     namesakes ? arena_printf(arena, "%s-%zu.yaml", stem, namesakes + 1)
                               : arena_printf(arena, "%s.yaml", *stem ? stem : "kernel"));
}

static struct provenance provenance_of(struct capturing *capturing, struct arena *scratch,
                                       const struct roll_entry *entry) {
    const struct saved_launch *saved = entry->saved;
    const char *symbol = saved->symbol;
    struct provenance provenance = {.title = names_plain(scratch, entry->kernel.name),
                                    .command = capturing->capture->command};
    struct blob bytes;
    struct cubin cubin;
    struct error ignored; /* the replay will meet it too */
    if (!file_read(
            scratch,
            arena_printf(scratch, "%s/%s" SNAPSHOT_MODULE, capturing->data_folder, saved->module),
            SIZE_MAX / 2, &bytes, &ignored) ||
        !cubin_read(scratch, bytes, &cubin, &ignored))
        return provenance;
    provenance.arch = cubin.arch.suffix ? arch_name(scratch, cubin.arch) : NULL;
    provenance.recurses = saved->stack_bytes > DEFAULT_STACK_BYTES &&
                          fit_has_open_stack(bytes, (struct strings){.items = &symbol, .count = 1});
    FOR_EACH (each, cubin.symbols)
        provenance.uses_heap |=
            saved->heap_bytes != DEFAULT_HEAP_BYTES && text_equal(each->name, "malloc");
    return provenance;
}

static bool write_experiment(struct capturing *capturing, struct roll_entry *entry) {
    struct arena *arena = capturing->arena;
    struct captured_kernel *kernel = &entry->kernel;
    const struct rebuild *typed =
        own_sources_find(capturing->sources, entry->saved, &kernel->rebuild_remark);
    struct draft draft =
        draft_make(arena, entry->saved, (struct approach){.typed = typed, .rebuilds = typed});
    if (draft.obstacle) {
        kernel->refusal = arena_printf(arena, "it takes a texture or a surface %s", draft.obstacle);
        return true;
    }
    struct arena *scratch = arena_create();
    struct provenance provenance = provenance_of(capturing, scratch, entry);
    FOR_EACH (memory, draft.memory)
        if (typed && memory->saved->symbol && memory->saved->after && !memory->is_in_source) {
            kernel->rebuild_remark = arena_printf(
                arena, "it changes the variable %s, which the source lacks or gives another size",
                memory->name);
            draft.approach.rebuilds = false;
        }
    draft = replay_prove(arena, capturing->engine, capturing->options->folder, draft, &provenance,
                         kernel);
    draft.approach.tries_a_flag = true;
    bool ok = true;
    if (!kernel->refusal) {
        kernel->path = new_path(capturing, kernel->name);
        kernel->data_bytes = data_folder_cost(&draft);
        LIST_ADD(arena, capturing->drafts, draft);
        ok = file_write(kernel->path, blob_of(draft_text(scratch, &draft, &provenance)),
                        capturing->err);
    }
    arena_destroy(scratch);
    return ok;
}

static bool write_experiments(struct capturing *capturing) {
    struct arena *arena = capturing->arena;
    struct capture *capture = capturing->capture;
    bool ok = true;
    struct strings symbols = {0};
    int64_t capability = 0;
    FOR_EACH (entry, capturing->entries)
        if (!entry->kernel.refusal) {
            LIST_ADD(arena, symbols, entry->kernel.symbol);
            capability = entry->saved->capability;
        }
    if (symbols.count && capture->has_sources) {
        capturing->options->progress("compiling the source");
        own_sources_compile_ahead(capturing->sources, symbols,
                                  arena_printf(arena, "sm_%" PRId64, capability));
    }
    capturing->engine = replay_engine();
    FOR_EACH (entry, capturing->entries) {
        capturing->options->progress(arena_printf(arena, "checking kernel %zu of %zu",
                                                  capture->kernels.count + 1,
                                                  capturing->entries.count));
        ok = ok && (entry->kernel.refusal || write_experiment(capturing, entry));
        LIST_ADD(arena, capture->kernels, entry->kernel);
    }
    engine_destroy(capturing->engine);
    return ok && data_folder_finish(arena, capturing->data_folder, capturing->drafts,
                                    &capture->bytes, capturing->err);
}

/* The program keeps the mask that it was given, since its own files are its business. */
static bool capture_into(struct capturing *capturing, struct engine *compiler,
                         struct program_outcome *outcome) {
    const struct capture_options *options = capturing->options;
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    capturing->sources = own_sources_copy(capturing->arena, compiler, &options->sources,
                                          options->folder, capturing->err);
    bool ok = capturing->sources && file_make_folder(capturing->data_folder, capturing->err);
    umask(mask);
    ok = ok && run_program(capturing, outcome);
    umask(S_IRWXG | S_IRWXO);
    ok = ok && write_experiments(capturing);
    umask(mask);
    return ok;
}

struct capture *capture_program(struct arena *arena, const struct capture_options *options,
                                struct program_outcome *outcome, struct error *err) {
    struct text command = {.arena = arena};
    FOR_EACH (word, options->argv)
        text_add_word(&command, *word);
    struct capture *capture = NEW(arena, struct capture);
    *capture = (struct capture){.folder = options->folder,
                                .command = text_string(&command) + 1,
                                .has_sources = options->sources.files.count};
    struct capturing capturing = {.arena = arena,
                                  .options = options,
                                  .capture = capture,
                                  .data_folder =
                                      path_join(arena, options->folder, CAPTURE_DATA_FOLDER),
                                  .err = err};
    bool existed = file_exists(options->folder);
    if (!make_folder(arena, options->folder, err))
        return NULL;
    struct engine *compiler = engine_create(&(struct engine_options){.no_gpu = true});
    bool ok = capture_into(&capturing, compiler, outcome);
    engine_destroy(compiler);
    if (!capturing.drafts.count) { /* so that the command can simply be given again */
        data_folder_finish(arena, capturing.data_folder, capturing.drafts, &capture->bytes, err);
        rmdir(capturing.data_folder);
        if (capture->has_sources)
            file_remove_tree(path_join(arena, options->folder, CAPTURE_SOURCE_FOLDER));
        if (!existed)
            rmdir(options->folder);
    }
    return ok ? capture : NULL;
}
