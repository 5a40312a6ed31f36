#include "store/history.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "model/json.h"

/* A file is named SERIAL-EXPERIMENT-GPU-KIND-PID.json. The serial orders runs whatever the clock
 * does, and the pid keeps apart two that are saved at once. */
struct saved {
    const char *path, *experiment, *gpu;
    unsigned long long serial;
    bool whole;
};

struct saved_runs {
    LIST_FIELDS(struct saved);
};

static const char *history_folder(struct arena *arena) {
    const char *state = path_state_folder(arena);
    return state ? path_join(arena, state, "history") : NULL;
}

static const char *key_of(struct arena *arena, const char *text) {
    return arena_printf(arena, "%016llx", (unsigned long long)hash_string(text ? text : ""));
}

static const char *gpu_key(struct arena *arena, const struct results *results) {
    const struct device *gpu = results->environment.gpu;
    return key_of(arena, !gpu ? NULL : gpu->uuid ? gpu->uuid : gpu->name);
}

/* The newest first. */
static struct saved_runs list_saved(struct arena *arena) {
    struct saved_runs runs = {0};
    const char *folder = history_folder(arena);
    struct strings paths =
        folder ? file_glob_in(arena, folder, "[0-9]*.json") : (struct strings){0};
    for (size_t i = paths.count; i-- > 0;) {
        struct strings parts = text_split(arena, path_name(paths.items[i]), '-');
        char *end;
        unsigned long long serial = strtoull(parts.items[0], &end, 10);
        if (parts.count == 5 && !*end)
            LIST_ADD(arena, runs,
                     {.path = paths.items[i],
                      .experiment = parts.items[1],
                      .gpu = parts.items[2],
                      .serial = serial,
                      .whole = text_equal(parts.items[3], "whole")});
    }
    return runs;
}

/* Without `gpu`, on the GPU of the newest. */
static struct strings whole_runs(struct arena *arena, const char *path, const char *gpu) {
    const char *experiment = key_of(arena, path);
    struct saved_runs runs = list_saved(arena);
    struct strings paths = {0};
    FOR_EACH (run, runs)
        if (run->whole && text_equal(run->experiment, experiment) &&
            (!gpu || text_equal(run->gpu, gpu))) {
            gpu = run->gpu;
            LIST_ADD(arena, paths, run->path);
        }
    return paths;
}

struct strings history_of(struct arena *arena, const char *experiment_path) {
    return whole_runs(arena, path_absolute(arena, experiment_path), NULL);
}

const char *history_unfinished(struct arena *arena, const char *experiment_path) {
    const char *experiment = key_of(arena, path_absolute(arena, experiment_path));
    struct saved_runs runs = list_saved(arena);
    FOR_EACH (run, runs) {
        if (!text_equal(run->experiment, experiment))
            continue;
        if (run->whole)
            break;
        /* A part may also be a shard that ran to its end. */
        struct error damaged;
        const struct results *part = results_read(arena, run->path, &damaged);
        if (part && !part->complete)
            return run->path;
    }
    return NULL;
}

const struct results *history_last(struct arena *arena, const struct results *current) {
    struct strings paths = whole_runs(arena, current->experiment.path, gpu_key(arena, current));
    struct error damaged;
    return paths.count ? results_read(arena, paths.items[0], &damaged) : NULL;
}

/* `runs` are those from before `newest`, which always stays. Parts and whole runs are counted
 * apart, so that a row of interrupted runs does not push out the last whole one. */
static void prune(struct saved_runs runs, struct saved newest, size_t bytes) {
    size_t kept = 1, alike = 1;
    FOR_EACH (run, runs) {
        struct stat info;
        if (stat(run->path, &info) != 0)
            continue;
        bool same = text_equal(run->experiment, newest.experiment) &&
                    text_equal(run->gpu, newest.gpu) && run->whole == newest.whole;
        if ((same && ++alike > HISTORY_RUNS_EACH) || ++kept > HISTORY_RUNS ||
            (bytes += (size_t)info.st_size) > HISTORY_BYTES)
            unlink(run->path);
    }
}

/* Every run pays for saving and for reading the last, and comparing needs none of these. */
static struct results without_bulk(struct arena *arena, const struct results *results) {
    struct results lean = *results;
    lean.listings.count = 0;
    memset(&lean.results, 0, sizeof lean.results);
    FOR_EACH (result, results->results) {
        struct result copy = *result;
        if (result->run) {
            copy.run = NEW(arena, struct run_figures);
            *copy.run = *result->run;
            copy.run->samples_ns.count = copy.run->timeline.count = 0;
        }
        LIST_ADD(arena, lean.results, copy);
    }
    return lean;
}

static bool save(struct arena *arena, const struct results *results, struct error *err) {
    const char *folder = history_folder(arena);
    if (!folder)
        return error_machine(err, "neither HOME nor XDG_STATE_HOME is set");
    struct saved_runs runs = list_saved(arena);
    struct saved run = {.experiment = key_of(arena, results->experiment.path),
                        .gpu = gpu_key(arena, results),
                        .serial = runs.count ? runs.items[0].serial + 1 : 1,
                        .whole = results->complete && !results->shards.count};
    run.path = arena_printf(arena, "%s/%010llu-%s-%s-%s-%d.json", folder, run.serial,
                            run.experiment, run.gpu, run.whole ? "whole" : "part", (int)getpid());
    struct results lean = without_bulk(arena, results);
    struct blob json = results_to_json(arena, &lean);
    if (!(file_is_folder(folder) || file_make_folder(folder, err)) ||
        !file_write(run.path, json, err))
        return false;
    prune(runs, run, json.size);
    return true;
}

bool history_save(const struct results *results, struct error *err) {
    struct arena *arena = arena_create();
    bool saved = save(arena, results, err);
    arena_destroy(arena);
    return saved;
}
