#include "engine/document.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/host.h"
#include "plan/trial_key.h"

void document_describe_host(struct arena *arena, struct environment *environment) {
    environment->jitscope = JITSCOPE_VERSION;
    environment->started = clock_timestamp(arena);
    environment->cpu = host_cpu(arena);
    environment->cores = (int64_t)host_cores();
    environment->os = host_os(arena);
    struct strings variables = host_variables(arena, "CUDA_");
    FOR_EACH (variable, variables) {
        const char *equals = strchr(*variable, '=');
        LIST_ADD(arena, environment->variables,
                 {arena_copy(arena, *variable, (size_t)(equals - *variable)), equals + 1});
    }
}

/* Leaves out paths and the GPU, which may differ between the machines of one sharded run. */
static const char *plan_hash(const struct run *run) {
    struct text all = {arena_create()};
    text_printf(&all, "%s\n%s\n%s\n", run->experiment->text,
                text_join(all.arena, run->experiment->overrides, "\n"),
                text_join(all.arena, run->options->selection.only, "\n"));
    plan_describe(&all, run->plan);
    const char *hash = hash_hex(run->arena, text_blob(&all));
    arena_destroy(all.arena);
    return hash;
}

static void describe_experiment(struct run *run, struct experiment_info *info) {
    const struct experiment *experiment = run->experiment;
    const struct measure *measure = &run->plan->measure;
    *info = (struct experiment_info){
        .name = experiment->name,
        .about = experiment->about,
        .path = path_absolute(run->arena, experiment->path),
        .typed_path = experiment->path,
        .text = experiment->text,
        .overrides = experiment->overrides,
        .sources = {run->plan->sources.items, run->plan->sources.count},
        .plan_hash = plan_hash(run),
        .trials = (int64_t)run->plan->size,
        .precision = measure->precision,
        .threshold = measure->threshold,
        .metric = measure->metric,
    };
}

static struct item *new_item(struct run *run, size_t index) {
    const struct trial *trial = plan_trial(run->arena, run->plan, index, run->err);
    if (!trial)
        return NULL;
    struct result *result = layout_new(run->arena, &result_layout);
    result->index = (int64_t)index;
    result->key = trial_key(run->arena, trial);
    result->shard = run->options->selection.shard;
    result->case_params = trial->case_params;
    result->variant = trial->name;
    result->axes = trial->axes;
    result->is_baseline = trial->baseline == index;
    result->settings = trial->settings;
    result->status = STATUS_COMPILED;
    struct item *item = NEW(run->arena, struct item);
    *item = (struct item){trial, result};
    return item;
}

bool document_begin(struct run *run) {
    struct indexes chosen = {0};
    if (!plan_select(run->arena, run->plan, &run->options->selection, &chosen, run->err))
        return false;
    struct item **by_index = NEW_ARRAY(run->arena, struct item *, run->plan->size);
    FOR_EACH (index, chosen) {
        by_index[*index] = new_item(run, *index);
        if (!by_index[*index])
            return false;
        LIST_ADD(run->arena, run->items, by_index[*index]);
    }
    FOR_EACH (item, run->items) {
        const struct trial *trial = (*item)->trial;
        (*item)->baseline = trial->baseline == NO_TRIAL ? NULL : by_index[trial->baseline];
        (*item)->reference = trial->reference == NO_TRIAL ? NULL : by_index[trial->reference];
    }
    struct results *results = run->results = layout_new(run->arena, &results_layout);
    results->format = RESULTS_FORMAT;
    describe_experiment(run, &results->experiment);
    document_describe_host(run->arena, &results->environment);
    results->environment.gpu = layout_copy(run->arena, &device_layout, run->engine->device);
    results->environment.no_gpu =
        run->engine->no_gpu ? arena_strdup(run->arena, run->engine->no_gpu) : NULL;
    return true;
}

void document_end(struct run *run, bool complete) {
    struct results *results = run->results;
    const struct selection *selection = &run->options->selection;
    results->complete = complete;
    FOR_EACH (each, run->items) {
        struct item *item = *each;
        struct result *result = item->result;
        if (!complete && item->runnable && result->status == STATUS_COMPILED && !result->message)
            result->message = "the run ended before it was timed";
        if (result->status > STATUS_WRONG || result->status == STATUS_SKIPPED) {
            result->run = NULL; /* it failed later than it was timed */
            result->versus = NULL;
        }
        if (item->settled)
            LIST_ADD(run->arena, results->results, *result);
    }
    if (selection->shards)
        LIST_ADD(run->arena, results->shards,
                 {selection->shard, selection->shards, results->environment});
}
