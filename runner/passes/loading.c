#include "passes/loading.h"

#include "base/clock.h"

double loading_added_bytes(const struct item *item, struct map *seen) {
    double bytes = 0;
    FOR_EACH (buffer, item->binding.launch.buffers) {
        const char *key = buffer_key(seen->arena, buffer);
        bytes += map_get(seen, key) ? 0 : (double)memory_needed(buffer);
        map_put(seen, key, key);
    }
    return bytes;
}

static void note_leak(struct measurer *measurer, const struct failure *failure) {
    FOR_EACH (each, measurer->items) {
        struct item *item = *each;
        if (item_slot(item) != failure->slot || !item->runnable)
            continue;
        item->on_gpu->leaks = item->on_gpu->is_alone = true;
        item->result->message = arena_printf(
            measurer->arena,
            "%s, so each sample came from a new process, and those launches were not checked",
            failure->message);
    }
}

bool loading_fail(struct measurer *measurer, struct item *item, const struct failure *failure) {
    if (failure->bad_input)
        return error_input(measurer->err, "%s", failure->message);
    if (failure->leaked) {
        note_leak(measurer, failure);
        return true;
    }
    /* When a load fails, only the driver's compiler, asked apart, says at which line. */
    bool explained = failure->status == STATUS_LOAD_FAILED && item->build->refusal;
    item_stop(measurer->arena, item, failure->status,
              explained ? item->build->refusal : failure->message);
    return true;
}

/* Only PTX is ever in a JIT cache. */
static enum warmth jit_cache_of(const struct item *item) {
    return item->build->jit ? item->trial->settings.jit_cache : WARMTH_COLD;
}

/* A library starts up once in a process, so a first call needs a fresh one. */
bool loading_needs_mode(const struct item *item) {
    return item->trial->request.calls.count || item->trial->settings.loading != LOADING_LAZY ||
           jit_cache_of(item) != WARMTH_COLD;
}

static struct load_figures **shared_load(const struct item *item) {
    return &item->build->loads[item->trial->settings.loading][jit_cache_of(item)];
}

static void record_load(struct measurer *measurer, struct item *item,
                        const struct load_reply *reply) {
    struct load_figures **shared = shared_load(item);
    if (!*shared)
        *shared = layout_copy(measurer->arena, &load_figures_layout, reply->load);
    item->result->load = *shared;
    if (item->runnable && item->trial->launches)
        item->result->first_launch = layout_copy(measurer->arena, &first_launch_layout,
                                                 &(struct first_launch){reply->first_launch_ns});
}

static void record_launch(struct measurer *measurer, struct item *item,
                          const struct load_reply *reply) {
    item->on_gpu->has_launched = true;
    item->on_gpu->launch_ns =
        isnan(reply->second_launch_ns) ? reply->first_launch_ns : reply->second_launch_ns;
    item->on_gpu->graph_build_ns = reply->graph_build_ns;
    item->on_gpu->evidence.overrun =
        reply->overrun ? arena_strdup(measurer->arena, reply->overrun) : NULL;
    FOR_EACH (name, reply->changed)
        LIST_ADD(measurer->arena, item->on_gpu->changed, arena_strdup(measurer->arena, *name));
}

static void note_conflict(struct measurer *measurer, struct item *item, const char *why) {
    struct gpu_record *record = item->on_gpu;
    record->conflict = arena_strdup(measurer->arena, why);
    record->is_alone = true;
    item->result->message = arena_printf(
        measurer->arena, "each sample came from a new process, since beside the others %s", why);
    for (int kind = 0; kind < REFERENCE_KINDS; kind++)
        record->holdings[kind] =
            (struct holding){.failed = true, .unusable = "needs a process of its own"};
}

static bool request_load(struct measurer *measurer, struct arena *arena, struct session *session,
                         const struct load_request *request, struct load_reply *reply,
                         struct failure **failure) {
    for (int tried = 1;; tried++) {
        if (!session_ensure(session, measurer->support, measurer->err) ||
            !SESSION_CALL(arena, session, load, request, reply, failure, measurer->err))
            return false;
        if (!*failure || !(*failure)->address_is_taken || tried == LOADING_MOST_PROCESSES)
            return true;
    }
}

static bool load(struct measurer *measurer, struct session *session, struct item *item,
                 bool is_timed) {
    const struct launch *launch = item->trial->launches ? &item->binding.launch : NULL;
    struct load_request request = {.slot = item_slot(item),
                                   .program = &item->build->program,
                                   .launch = launch,
                                   .repeats_load = !*shared_load(item) &&
                                                   (!item->build->jit || session->mode.jit_cache)};
    struct arena *scratch = arena_create();
    struct load_reply reply;
    struct failure *failure = NULL;
    bool ok = request_load(measurer, scratch, session, &request, &reply, &failure);
    if (ok && failure && failure->needs_new_context) {
        if (session == measurer->session)
            note_conflict(measurer, item, failure->message);
        ok = request_load(measurer, scratch, session, &request, &reply, &failure);
        session_close(session);
    }
    ok = ok && (!failure || loading_fail(measurer, item, failure));
    item->on_gpu->resident = failure || !session->started ? 0 : session->epoch;
    if (ok && is_timed && !(failure && failure->leaked))
        record_load(measurer, item, &reply);
    if (ok && !failure && launch && !item->on_gpu->has_launched)
        record_launch(measurer, item, &reply);
    arena_destroy(scratch);
    return ok;
}

bool loading_make_resident(struct measurer *measurer, struct item *item) {
    bool is_first = !item->result->load && !loading_needs_mode(item);
    if (is_first)
        notify_progress(measurer->notifier, "first launch of %s", item->trial->name);
    return load(measurer, measurer->session, item, is_first);
}

bool loading_time(struct measurer *measurer, struct session *session, struct item *item) {
    bool ok = load(measurer, session, item, true);
    bool met_a_leak =
        ok && item->runnable && item->on_gpu->resident != session->epoch && !item->result->load;
    return met_a_leak ? load(measurer, session, item, true) : ok;
}

bool loading_sample_alone(struct measurer *measurer, struct item *item, bool on_host,
                          struct turn *turn) {
    struct arena *scratch = arena_create();
    struct session aside;
    struct load_request request = {.slot = item_slot(item),
                                   .program = &item->build->program,
                                   .launch = &item->binding.launch,
                                   .skips_launch = item->on_gpu->leaks};
    struct round_request round = {
        .turns = {.items = turn, .count = 1}, .warms_clocks = true, .on_host = on_host};
    struct round_reply reply = {0};
    struct failure *failure = NULL;
    uint64_t start_ns = clock_now_ns();
    *turn = (struct turn){.slot = item_slot(item)};
    bool ok = session_aside(scratch, measurer->device->index, measurer->measure->timeout_ns,
                            LOADING_LAZY, false, &aside, measurer->err);
    aside.uses_streams = measurer->session->uses_streams;
    ok = ok &&
         request_load(measurer, scratch, &aside, &request, &(struct load_reply){0}, &failure) &&
         (failure || SESSION_CALL(scratch, &aside, round, &round, &reply, &failure, measurer->err));
    session_end_aside(&aside);
    if (ok && failure && failure->leaked)
        item_stop(measurer->arena, item, STATUS_SKIPPED,
                  arena_printf(scratch, "%s, and a sample takes more than one launch here",
                               failure->message));
    else if (ok && failure)
        ok = loading_fail(measurer, item, failure);
    else if (ok)
        turn->sample = reply.turns.items[0].sample;
    turn->spent_ns = clock_since_ns(start_ns);
    arena_destroy(scratch);
    return ok;
}
