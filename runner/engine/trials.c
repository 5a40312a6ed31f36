#include "engine/trials.h"

#include "base/file.h"

bool trials_fail(struct run *run, struct item *item, const struct failure *failure) {
    if (failure->bad_input)
        return error_input(run->err, "%s", failure->message);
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

static bool send_try(struct run *run, struct arena *arena, struct session *session,
                     struct item *item, const struct check_rule *check, struct gpu_reply *reply) {
    bool repeats_load = !*shared_load(item) && (!item->build->jit || session->mode.jit_cache);
    struct gpu_request request = {OP_TRY,
                                  item_slot(item),
                                  repeats_load,
                                  &item->build->program,
                                  item->trial->launches ? &item->binding.launch : NULL,
                                  check};
    if (!session_ensure(session, run->engine->kit, run->err) ||
        !session_call(arena, session, request, reply, run->err))
        return false;
    item->resident = reply->failure ? 0 : session->epoch;
    return !reply->failure || trials_fail(run, item, reply->failure);
}

bool trials_recall(struct run *run, struct session *session, struct item *item) {
    if (item->resident == session->epoch)
        return true;
    struct arena *scratch = arena_create();
    struct gpu_reply reply;
    bool ok = send_try(run, scratch, session, item, NULL, &reply);
    arena_destroy(scratch);
    return ok;
}

static void record_load(struct run *run, struct item *item, const struct gpu_reply *reply) {
    struct load_figures **shared = shared_load(item);
    if (!*shared)
        *shared = layout_copy(run->arena, &load_figures_layout, reply->load);
    item->result->load = *shared;
    if (!reply->failure && item->trial->launches)
        item->result->first_launch =
            layout_copy(run->arena, &first_launch_layout, &(struct first_launch){reply->ns});
}

bool trials_time_load(struct run *run, struct session *session, struct item *item) {
    struct arena *scratch = arena_create();
    struct gpu_reply reply;
    bool ok = send_try(run, scratch, session, item, NULL, &reply);
    if (ok)
        record_load(run, item, &reply);
    arena_destroy(scratch);
    return ok;
}

/* Has the worker hold the item's outputs. If they cannot judge others, `unusable` says why. */
static bool hold(struct run *run, struct item *item) {
    struct session *session = &run->engine->session;
    if (item->unusable || (session->held == item_slot(item) && item->resident == session->epoch))
        return true;
    struct gpu_reply reply = {0};
    if (item->runnable && item->trial->launches && !trials_recall(run, session, item))
        return false;
    if (!item->runnable || !item->trial->launches || item->result->status == STATUS_WRONG) {
        item->unusable = item->result->status == STATUS_WRONG ? "is itself wrong" : "did not run";
        return true;
    }
    if (!session_call(run->arena, session, (struct gpu_request){OP_HOLD, item_slot(item)}, &reply,
                      run->err))
        return false;
    session->held = reply.failure ? -1 : item_slot(item);
    item->unusable = reply.failure
                         ? arena_printf(run->arena, "could not be kept: %s", reply.failure->message)
                         : reply.remark;
    return !reply.failure || !reply.failure->lost || trials_fail(run, item, reply.failure);
}

static const char *expected_files(struct arena *arena, const struct trial *trial) {
    struct strings names = {0};
    FOR_EACH (expected, trial->expected)
        LIST_ADD(arena, names, path_name(expected->file.path));
    return text_join(arena, names, ", ");
}

/* Completes a check that the worker made, or says why it made none. */
static bool explain_check(struct run *run, struct item *item, struct check_figures *check) {
    struct item *reference = item->reference;
    if (reference == item && !hold(run, item))
        return false;
    check->reference = item->trial->expected.count && item->trial->checked
                           ? expected_files(run->arena, item->trial)
                       : reference ? reference->trial->name
                                   : NULL;
    if (!item->trial->checked)
        check->reason = "check is off";
    else if (!check->reference)
        check->reason = "no trial pairs with it as its reference";
    else if (reference && reference->unusable)
        check->reason = reference == item ? arena_printf(run->arena, "it %s", item->unusable)
                                          : arena_printf(run->arena, "its reference, %s, %s",
                                                         check->reference, reference->unusable);
    else if (reference == item)
        check->outcome = OUTCOME_REFERENCE;
    return true;
}

static bool record_check(struct run *run, struct item *item, const struct gpu_reply *reply) {
    struct result *result = item->result;
    result->check = reply->check ? layout_copy(run->arena, &check_figures_layout, reply->check)
                                 : layout_new(run->arena, &check_figures_layout);
    struct check_figures *check = result->check;
    if (reply->remark) {
        result->status = STATUS_WRONG;
        result->message = arena_strdup(run->arena, reply->remark);
    }
    if (!explain_check(run, item, check))
        return false;
    if (reply->remark) {
        check->outcome = OUTCOME_WRONG;
        check->reason = NULL;
    } else if (check->outcome == OUTCOME_WRONG) {
        result->status = STATUS_WRONG;
        result->message =
            arena_printf(run->arena, "%.0f of %.0f values differ from %s beyond the tolerance",
                         check->mismatches, check->elements, check->reference);
    }
    return true;
}

bool trials_try(struct run *run, struct item *item) {
    if (item->tried || !item->runnable)
        return true;
    item->tried = true;
    struct item *reference =
        item->reference != item && item->trial->launches ? item->reference : NULL;
    if (reference && !(trials_try(run, reference) && hold(run, reference)))
        return false;
    if (!item->runnable) /* it was its own reference's reference, and failed as that */
        return true;
    bool judged = item->trial->checked &&
                  (reference ? !reference->unusable : item->binding.check.expected.count);
    struct arena *scratch = arena_create();
    struct gpu_reply reply;
    run_progress(run, "first launch of %s", item->trial->name);
    bool ok = send_try(run, scratch, &run->engine->session, item,
                       judged ? &item->binding.check : NULL, &reply);
    if (ok && !trials_need_mode(item))
        record_load(run, item, &reply);
    if (ok && item->runnable && item->trial->launches) {
        item->graph_build_ns = reply.graph_build_ns;
        FOR_EACH (name, reply.changed)
            LIST_ADD(run->arena, item->changed, arena_strdup(run->arena, *name));
        ok = record_check(run, item, &reply);
    }
    arena_destroy(scratch);
    return ok;
}
