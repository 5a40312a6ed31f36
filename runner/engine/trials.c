#include "engine/trials.h"

#include "base/clock.h"

static void note_leak(struct run *run, const struct failure *failure) {
    FOR_EACH (each, run->items) {
        struct item *item = *each;
        if (item_slot(item) != failure->slot || !item->runnable)
            continue;
        item->leaks = true;
        item->result->message = arena_printf(
            run->arena,
            "%s, so each sample came from a new process, and those launches were not checked",
            failure->message);
    }
}

bool trials_fail(struct run *run, struct item *item, const struct failure *failure) {
    if (failure->bad_input)
        return error_input(run->err, "%s", failure->message);
    if (failure->leaked) {
        note_leak(run, failure);
        return true;
    }
    /* When a load fails, only the driver's compiler, asked apart, says at which line. */
    bool explained = failure->status == STATUS_LOAD_FAILED && item->build->refusal;
    item_stop(run, item, failure->status, explained ? item->build->refusal : failure->message);
    return true;
}

/* Only PTX is ever in a JIT cache. */
static enum warmth jit_cache_of(const struct item *item) {
    return item->build->jit ? item->trial->settings.jit_cache : WARMTH_COLD;
}

bool trials_need_mode(const struct item *item) {
    return item->trial->settings.loading != LOADING_LAZY || jit_cache_of(item) != WARMTH_COLD;
}

static struct load_figures **shared_load(const struct item *item) {
    return &item->build->loads[item->trial->settings.loading][jit_cache_of(item)];
}

static void record_load(struct run *run, struct item *item, const struct load_reply *reply) {
    struct load_figures **shared = shared_load(item);
    if (!*shared)
        *shared = layout_copy(run->arena, &load_figures_layout, reply->load);
    item->result->load = *shared;
    if (item->runnable && item->trial->launches)
        item->result->first_launch = layout_copy(run->arena, &first_launch_layout,
                                                 &(struct first_launch){reply->first_launch_ns});
}

static void record_launch(struct run *run, struct item *item, const struct load_reply *reply) {
    item->has_launched = true;
    item->first_launch_ns = reply->first_launch_ns;
    item->graph_build_ns = reply->graph_build_ns;
    item->evidence.overrun = reply->overrun ? arena_strdup(run->arena, reply->overrun) : NULL;
    FOR_EACH (name, reply->changed)
        LIST_ADD(run->arena, item->changed, arena_strdup(run->arena, *name));
}

static bool load(struct run *run, struct session *session, struct item *item, bool is_timed) {
    const struct launch *launch = item->trial->launches ? &item->binding.launch : NULL;
    if (!session_ensure(session, run->engine->support, run->err))
        return false;
    struct load_request request = {.slot = item_slot(item),
                                   .program = &item->build->program,
                                   .launch = launch,
                                   .repeats_load = !*shared_load(item) &&
                                                   (!item->build->jit || session->mode.jit_cache)};
    struct arena *scratch = arena_create();
    struct load_reply reply;
    struct failure *failure;
    bool ok = SESSION_CALL(scratch, session, load, &request, &reply, &failure, run->err) &&
              (!failure || trials_fail(run, item, failure));
    item->resident = failure ? 0 : session->epoch;
    if (ok && is_timed && !(failure && failure->leaked))
        record_load(run, item, &reply);
    if (ok && !failure && launch && !item->has_launched)
        record_launch(run, item, &reply);
    arena_destroy(scratch);
    return ok;
}

bool trials_load(struct run *run, struct item *item) {
    bool is_first = !item->result->load && !trials_need_mode(item);
    if (is_first)
        run_progress(run, "first launch of %s", item->trial->name);
    return load(run, &run->engine->session, item, is_first);
}

bool trials_time_load(struct run *run, struct session *session, struct item *item) {
    bool ok = load(run, session, item, true);
    bool met_a_leak = ok && item->runnable && item->resident != session->epoch;
    return met_a_leak ? load(run, session, item, true) : ok;
}

bool trials_sample_alone(struct run *run, struct item *item, struct turn *turn) {
    struct arena *scratch = arena_create();
    struct session aside;
    struct load_request request = {.slot = item_slot(item),
                                   .program = &item->build->program,
                                   .launch = &item->binding.launch,
                                   .skips_launch = true};
    struct round_request round = {.turns = {.items = turn, .count = 1}, .warms_clocks = true};
    struct round_reply reply = {0};
    struct failure *failure = NULL;
    uint64_t start_ns = clock_now_ns();
    *turn = (struct turn){.slot = item_slot(item)};
    bool ok =
        session_aside(scratch, &run->engine->session, LOADING_LAZY, false, &aside, run->err) &&
        session_ensure(&aside, run->engine->support, run->err) &&
        SESSION_CALL(scratch, &aside, load, &request, &(struct load_reply){0}, &failure,
                     run->err) &&
        (failure || SESSION_CALL(scratch, &aside, round, &round, &reply, &failure, run->err));
    session_end_aside(&aside);
    if (ok && failure && failure->leaked)
        item_stop(run, item, STATUS_SKIPPED,
                  arena_printf(scratch, "%s, and a sample takes more than one launch here",
                               failure->message));
    else if (ok && failure)
        ok = trials_fail(run, item, failure);
    else if (ok)
        turn->sample = reply.turns.items[0].sample;
    turn->spent_ns = clock_since_ns(start_ns);
    arena_destroy(scratch);
    return ok;
}
