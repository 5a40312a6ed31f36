#include "passes/explaining.h"

#include <stdlib.h>

#include "analysis/problems.h"
#include "base/units.h"
#include "builder/listings.h"
#include "passes/explained.h"
#include "passes/loading.h"

enum { SMALL_CASE = 16, BEST_FEW = 5, MOST_IN_A_GROUP = 64, MOST_STEPS = 16 };

static bool is_timed(const struct item *item) {
    return item && item->runnable && item->result->run;
}

static int by_case_and_time(const void *a, const void *b) {
    const struct item *first = *(struct item *const *)a, *second = *(struct item *const *)b;
    if (first->trial->case_index != second->trial->case_index)
        return first->trial->case_index < second->trial->case_index ? -1 : 1;
    double ns[2] = {first->result->status == STATUS_OK ? first->result->run->ns : INFINITY,
                    second->result->status == STATUS_OK ? second->result->run->ns : INFINITY};
    return (ns[0] > ns[1]) - (ns[0] < ns[1]);
}

static void add_once(struct arena *arena, struct items *items, struct item *item) {
    FOR_EACH (each, *items)
        if (*each == item)
            return;
    LIST_ADD(arena, *items, item);
}

struct items explaining_choose(struct measurer *measurer, bool all) {
    struct items timed = {0}, chosen = {0}, of_case;
    FOR_EACH (item, measurer->items)
        if (is_timed(*item))
            LIST_ADD(measurer->arena, timed, *item);
    if (timed.count)
        qsort(timed.items, timed.count, sizeof *timed.items, by_case_and_time);
    for (size_t first = 0; first < timed.count; first += of_case.count) {
        of_case = items_case(timed, first);
        for (size_t i = 0; i < (all || of_case.count <= SMALL_CASE ? of_case.count : BEST_FEW);
             i++) {
            add_once(measurer->arena, &chosen, of_case.items[i]);
            if (is_timed(of_case.items[i]->baseline))
                add_once(measurer->arena, &chosen, of_case.items[i]->baseline);
        }
    }
    if (chosen.count < timed.count)
        notify(
            measurer->notifier,
            "explaining %zu of %zu trials, the fastest and their baselines; --only chooses others",
            chosen.count, timed.count);
    return chosen;
}

static bool has_fixed_address(const struct item *item) {
    FOR_EACH (buffer, item->binding.launch.buffers)
        if (buffer->address)
            return true;
    return false;
}

/* Two cases were never timed together, and may put different data at one address. */
static bool can_share_worker(const struct item *a, const struct item *b) {
    return !a->on_gpu->is_alone && !b->on_gpu->is_alone &&
           (a->trial->case_index == b->trial->case_index || !has_fixed_address(b));
}

/* As many as surely fit in memory together. */
static struct items next_group(const struct measurer *measurer, struct items left) {
    struct map seen = {.arena = arena_create()};
    struct items group = {.items = left.items};
    for (double bytes = 0; group.count < left.count && group.count < MOST_IN_A_GROUP;
         group.count++) {
        const struct item *item = left.items[group.count];
        bytes += loading_added_bytes(item, &seen);
        if (group.count && (!can_share_worker(group.items[0], item) ||
                            bytes > (double)measurer->device->memory_bytes / 2))
            break;
    }
    arena_destroy(seen.arena);
    return group;
}

static int by_longest(const void *a, const void *b) {
    double first = ((const struct counted_step *)a)->ns,
           second = ((const struct counted_step *)b)->ns;
    return (first < second) - (first > second);
}

static void add_steps(struct arena *arena, const struct item *item, struct counted_steps *steps) {
    const struct run_figures *run = item->result->run;
    const struct launch *launch = &item->binding.launch;
    size_t first = steps->count;
    for (size_t i = 0; i < launch->steps.count; i++) {
        enum step_kind kind = launch->steps.items[i].kind;
        double ns = i < run->steps.count ? run->steps.items[i].ns : NAN;
        if (kind == STEP_KERNEL || kind == STEP_CALL)
            LIST_ADD(arena, *steps,
                     {.slot = item_slot(item), .step = (int64_t)i, .ns = ns > 0 ? ns : run->ns});
    }
    if (steps->count - first <= MOST_STEPS)
        return;
    qsort(steps->items + first, steps->count - first, sizeof *steps->items, by_longest);
    steps->count = first + MOST_STEPS;
}

/* One worker's try at a group. */
struct attempt {
    struct measurer *measurer;
    struct builder *builder;
    struct results *results;
    struct arena *scratch;
    struct items group;
    struct failure *failure;
    struct count_reply reply;
};

static bool load_group(struct attempt *attempt) {
    struct measurer *measurer = attempt->measurer;
    struct session *session = measurer->session;
    struct attach_reply attached = {0};
    bool ok = session_release(session, false, measurer->err) &&
              session_ensure(session, measurer->support, measurer->err) &&
              SESSION_CALL(attempt->scratch, session, attach, &(struct attach_request){0},
                           &attached, &attempt->failure, measurer->err);
    attempt->reply.access = attached.access;
    FOR_EACH (item, attempt->group) {
        struct launch launch = (*item)->binding.launch;
        launch.mode = LAUNCH_STREAM; /* a kernel that is in a graph yields no samples */
        struct load_request request = {
            .slot = item_slot(*item), .program = &(*item)->build->program, .launch = &launch};
        ok = ok && (attempt->failure ||
                    SESSION_CALL(attempt->scratch, session, load, &request, &(struct load_reply){0},
                                 &attempt->failure, measurer->err));
    }
    return ok;
}

/* The listings are made while the worker counts. */
static bool count_group(struct attempt *attempt) {
    struct measurer *measurer = attempt->measurer;
    struct count_request request = {.most_ns = measurer->measure->timeout_ns / 2};
    FOR_EACH (item, attempt->group) {
        const struct code *code = (*item)->result->code;
        add_steps(attempt->scratch, *item, &request.steps);
        request.with_tensor |=
            !code || !code->mix || code->mix->tensor || launch_has_calls(&(*item)->binding.launch);
    }
    session_send(measurer->session, REQUEST_count, &request);
    if (!listings_add(attempt->builder, attempt->group, attempt->results))
        return false;
    notify_progress(measurer->notifier, "reading the counters of %s",
                    units_count(attempt->scratch, (int64_t)attempt->group.count, "trial"));
    return session_receive(attempt->scratch, measurer->session, REQUEST_count, &attempt->reply,
                           &attempt->failure, measurer->err);
}

static void record_group(struct attempt *attempt) {
    struct measurer *measurer = attempt->measurer;
    const struct count_reply *reply = &attempt->reply;
    if (reply->no_samples)
        notify_warning(measurer->notifier, "Stalls could not be sampled: %s.", reply->no_samples);
    if (reply->no_counts)
        notify_warning(measurer->notifier, "Instructions could not be counted one by one: %s.",
                       reply->no_counts);
    FOR_EACH (item, attempt->group) {
        explained_record(measurer, attempt->results, *item, reply->steps);
        if (!(*item)->result->explain)
            notify_warning(measurer->notifier,
                           "%s is not explained: it launches no kernel that could be counted.",
                           (*item)->trial->name);
        else if (!reply->no_counts && !explained_has_counts((*item)->result->explain))
            notify_warning(measurer->notifier,
                           "Counting each instruction of %s could outlast measure.timeout, so its "
                           "cause has no line, and spills may pass for bandwidth. Raise that, or "
                           "use a smaller problem.",
                           (*item)->trial->name);
    }
}

/* Cuts the group before the trial that needs a worker of its own, and gives the rest. */
static struct items split_at_culprit(struct attempt *attempt) {
    struct items *group = &attempt->group, rest = {0};
    for (size_t i = 1; i < group->count; i++)
        if (item_slot(group->items[i]) == attempt->failure->slot) {
            rest = (struct items){.items = group->items + i, .count = group->count - i};
            group->count = i;
        }
    return rest;
}

/* Takes the trial at fault out of the group. False when none was. */
static bool drop_culprit(struct attempt *attempt) {
    struct items rest = {0};
    FOR_EACH (item, attempt->group)
        if (item_slot(*item) == attempt->failure->slot)
            notify_warning(attempt->measurer->notifier, "%s is not explained: under CUPTI, %s",
                           (*item)->trial->name, attempt->failure->message);
        else
            LIST_ADD(attempt->scratch, rest, *item);
    bool found = rest.count < attempt->group.count;
    attempt->group = rest;
    return found;
}

/* Clears `*is_possible` when no other group need be tried. */
static bool explain_group(struct attempt *attempt, bool *is_possible) {
    struct measurer *measurer = attempt->measurer;
    bool ok = true;
    int processes = 0;
    while (ok && *is_possible && attempt->group.count) {
        ok = load_group(attempt) && (attempt->failure || count_group(attempt));
        session_close(measurer->session);
        if (ok && !attempt->failure) {
            record_group(attempt);
            break;
        }
        const struct failure *failure = attempt->failure;
        struct attempt later = *attempt;
        if (ok && failure->needs_new_context && (later.group = split_at_culprit(attempt)).count)
            return explain_group(attempt, is_possible) && explain_group(&later, is_possible);
        if (ok && (failure->needs_new_context || failure->address_is_taken) &&
            ++processes < LOADING_MOST_PROCESSES)
            continue;
        enum counter_access access = attempt->reply.access;
        if (ok && (access != ACCESS_GRANTED || !drop_culprit(attempt))) {
            struct problem problem = problems_of_counters(
                attempt->scratch, access == ACCESS_GRANTED ? ACCESS_FAILED : access,
                attempt->failure->message);
            notify_warning(measurer->notifier, "%s %s", problem.text, problem.remedy);
            *is_possible = false;
        }
    }
    return ok;
}

bool explaining_run(struct measurer *measurer, struct builder *builder, struct results *results,
                    struct items items) {
    bool ok = true, is_possible = true;
    struct items group;
    for (size_t first = 0; ok && is_possible && first < items.count; first += group.count) {
        group = next_group(
            measurer, (struct items){.items = items.items + first, .count = items.count - first});
        struct attempt attempt = {.measurer = measurer,
                                  .builder = builder,
                                  .results = results,
                                  .scratch = arena_create(),
                                  .group = group};
        ok = explain_group(&attempt, &is_possible);
        arena_destroy(attempt.scratch);
    }
    return ok;
}
