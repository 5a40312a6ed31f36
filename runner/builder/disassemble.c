#include "builder/disassemble.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "base/toolkits.h"
#include "base/unicode.h"
#include "inspect/bytes.h"
#include "inspect/listing_ptx.h"
#include "inspect/listing_sass.h"
#include "store/cache.h"

enum { TIMEOUT_S = 120 };

static const char *key_of(struct arena *arena, const char *program, struct blob cubin) {
    struct stat status = {0};
    stat(program, &status);
    const char *all =
        arena_printf(arena, "%s %s %s %lld %lld", JITSCOPE_VERSION, hash_hex(arena, cubin), program,
                     (long long)status.st_size, (long long)status.st_mtime);
    return hash_hex(arena, blob_of(all));
}

static bool run_program(struct arena *arena, const char *program, struct blob cubin,
                        struct blob *text, struct error *err) {
    const char *folder = file_temp_folder(arena, err);
    if (!folder)
        return false;
    const char *path = path_join(arena, folder, "kernel.cubin");
    const char *const argv[] = {program, "--print-code", "--print-line-info-inline", path, NULL};
    struct process_output output;
    bool ran = file_write(path, cubin, err) &&
               process_capture(arena, strings_of(argv), TIMEOUT_S, &output, err);
    file_remove_tree(folder);
    if (!ran)
        return false;
    *text = output.out;
    if (output.wait_status == 0)
        return true;
    struct blob reason;
    return error_machine(err,
                         "%s cannot read this cubin (%s); it must be from a CUDA that has "
                         "the cubin's arch and is no older than its compiler",
                         program,
                         bytes_take_line(&output.errors, &reason)
                             ? arena_copy(arena, reason.data, reason.size)
                             : process_describe(arena, output.wait_status));
}

const char *listing_disassemble(struct arena *arena, struct blob cubin, struct error *err) {
    struct strings programs = toolkits_programs(arena, "nvdisasm");
    struct blob text;
    FOR_EACH (program, programs)
        if (cache_get(arena, CACHE_SASS, key_of(arena, *program, cubin), &text))
            return text.data;
    error_machine(err, "nvdisasm is not installed: it comes with the CUDA toolkit, or with `pip "
                       "install nvidia-cuda-nvdisasm` in an active virtual environment");
    /* Each version knows only the architectures of its time, so any may be the right one. */
    FOR_EACH (program, programs) {
        if (run_program(arena, *program, cubin, &text, err)) {
            /* A cache that cannot be written only costs time. */
            if (cache_put(CACHE_SASS, key_of(arena, *program, cubin), text, err))
                cache_evict(CACHE_SASS, "");
            return arena_copy(arena, text.data, text.size);
        }
        if (err->kind == ERROR_INTERRUPTED)
            break;
    }
    return NULL;
}

static void add_note(struct lister *lister, const char *part, const char *reason) {
    struct arena *arena = lister->arena;
    const char *before = lister->listing->note;
    const char *note = arena_printf(arena, "%s%sThere is no %s, because %s.", before ? before : "",
                                    before ? " " : "", part, reason);
    lister->listing->note = unicode_repair_text(arena, note);
}

bool listing_make(struct arena *arena, const struct listing_input *input, struct listing *listing,
                  struct error *err) {
    *listing = (struct listing){.id = listing->id};
    struct lister lister = {
        .arena = arena, .input = input, .listing = listing, .files.arena = arena};
    if (input->source.size)
        lister_add_file(&lister, input->source_name, input->source);

    if (input->ptx.size == 0)
        add_note(&lister, "PTX", "this build has none");
    else if (!listing_read_ptx(&lister, err))
        add_note(&lister, "PTX", err->message);

    if (input->cubin.size == 0) {
        add_note(&lister, "SASS", "this build is PTX, which only a GPU's driver turns into it");
        return true;
    }
    const char *text = listing_disassemble(arena, input->cubin, err);
    if (!text && err->kind == ERROR_INTERRUPTED)
        return false;
    if (!text || !listing_read_sass(&lister, text, err))
        add_note(&lister, "SASS", err->message);
    return true;
}
