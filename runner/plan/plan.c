#include "plan/plan.h"

#include "base/file.h"
#include "base/hash.h"
#include "plan/data_file.h"
#include "plan/measure_reader.h"
#include "plan/pairing.h"
#include "plan/trial_reader.h"

enum { MOST_NAMING_PARAMS = 16 };

static bool read_trial(struct planning *planning, const struct combination *combination,
                       bool one_of_many, struct trial *trial) {
    struct arena *scratch = arena_create();
    struct scope scope = scope_open(planning, scratch, combination->layers);
    *trial = (struct trial){combination->case_index, combination->name, combination->case_params,
                            combination->axes};
    bool ok = trial_read(&scope, trial);
    if (!ok && one_of_many && (trial->axes.count > 1 || !pairs_get(trial->axes, "variant")))
        error_input(planning->err, "%s\n  in the trial %s %s", planning->err->message, trial->name,
                    pairs_join(scratch, trial->case_params, " "));
    arena_destroy(scratch);
    return ok;
}

/* A buffer that no trial can work out is wrong, whether or not a kernel turns out to use it. */
static bool check_buffers(const struct plan *plan, struct error *err) {
    const struct buffer_specs *first = &plan->trials.items[0].buffers;
    for (size_t i = 0; i < first->count; i++) {
        bool usable = false;
        FOR_EACH (trial, plan->trials)
            usable |= !trial->buffers.items[i].problem;
        if (!usable)
            return error_input(err, "%s", first->items[i].problem);
    }
    return true;
}

/* With no list to make cases, the one case is known by the whole params that all trials share. */
static void name_only_case(struct arena *arena, struct plan *plan) {
    const struct trial *first = plan->trials.items;
    struct pairs shared = {0};
    FOR_EACH (param, first->params) {
        struct pair pair = {param->name, number_text(arena, param->number)};
        bool is_size = !param->number.is_real && shared.count < MOST_NAMING_PARAMS;
        for (size_t i = 1; is_size && i < plan->trials.count; i++)
            is_size = text_equal(pair.value, pairs_get(first[i].settings.params, pair.name));
        if (is_size)
            LIST_ADD(arena, shared, pair);
    }
    FOR_EACH (trial, plan->trials)
        trial->case_params = shared;
}

/* Times from two clocks cannot be compared, so one pipeline makes its whole case host-timed. */
static void share_timers(struct arena *arena, struct plan *plan) {
    bool *host_timed = NEW_ARRAY(arena, bool, plan->case_count);
    FOR_EACH (trial, plan->trials)
        host_timed[trial->case_index] |= trial->host_timed;
    FOR_EACH (trial, plan->trials)
        trial->host_timed = host_timed[trial->case_index];
}

static bool expand(struct planning *planning, struct plan *plan) {
    struct arena *arena = planning->arena;
    struct combinations combinations = {0};
    if (!sweep_expand(planning, &combinations))
        return false;
    struct scope first = scope_open(planning, arena, combinations.items[0].layers);
    if (!measure_read(&first, &plan->measure))
        return false;
    plan->trials.items = NEW_ARRAY(arena, struct trial, combinations.count);
    FOR_EACH (combination, combinations)
        if (!read_trial(planning, combination, combinations.count > 1,
                        &plan->trials.items[plan->trials.count++]))
            return false;
    plan->case_count = combinations.items[combinations.count - 1].case_index + 1;
    plan->sources = planning->sources;
    plan->read_params = planning->read_params;

    if (!check_buffers(plan, planning->err) || !pairing_assign(planning, combinations, plan))
        return false;
    if (!plan->trials.items[0].case_params.count)
        name_only_case(arena, plan);
    share_timers(arena, plan);
    return true;
}

struct plan *plan_expand(struct arena *arena, const struct experiment *experiment,
                         const struct device *device, struct plan_reads *reads, struct error *err) {
    struct planning planning = {arena,   experiment, device,  reads,     {arena},
                                {arena}, {arena},    {arena}, .err = err};
    struct plan *plan = NEW(arena, struct plan);
    *reads = (struct plan_reads){0};
    return expand(&planning, plan) ? plan : NULL;
}

static bool hash_files(struct map *hashes, struct buffer_specs specs, struct pairs *sources,
                       struct error *err) {
    struct arena *arena = hashes->arena;
    FOR_EACH (spec, specs) {
        struct data_file *file = &spec->file;
        if (spec->fill != FILL_FILE || (file->hash = map_get(hashes, file->path)))
            continue;
        file->hash = hash_file(arena, file->path, err);
        if (!file->hash)
            return false;
        map_put(hashes, file->path, file->hash);
        const char *folder = path_absolute(arena, path_folder(arena, file->path));
        const char *path = path_join(arena, folder, path_name(file->path));
        if (!pairs_get(*sources, path))
            LIST_ADD(
                arena, *sources,
                {.name = path, .value = arena_printf(arena, DATA_HASH_PREFIX "%s", file->hash)});
    }
    return true;
}

bool plan_hash_data(struct arena *arena, struct plan *plan, struct error *err) {
    struct map hashes = {.arena = arena};
    FOR_EACH (trial, plan->trials)
        if (!hash_files(&hashes, trial->buffers, &plan->sources, err) ||
            !hash_files(&hashes, trial->symbols, &plan->sources, err) ||
            !hash_files(&hashes, trial->expected, &plan->sources, err))
            return false;
    return true;
}
