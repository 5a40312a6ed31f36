#include "engine/pool.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/units.h"

enum { TICK_MS = 50, START_LIMIT_MS = 60 * 1000 };

/* NVRTC frees its whole heap after every compile. Keeping it, in huge pages, spares many workers at
 * once their page faults: 7% of a big sweep's time. */
#define HEAP_TUNING                                                                                \
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432:"                         \
    "glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432"

/* A task while it runs. */
struct shift {
    struct pool *pool;
    const struct pool_task *task;
    size_t next, unfinished;
    struct error *err;
};

static bool hire(struct hand *hand, const struct compiler *compiler, struct error *err) {
    *hand = (struct hand){.since_ns = clock_now_ns()};
    snprintf(hand->compiler, sizeof hand->compiler, "%s", compiler->path);
    /* An NVRTC that cannot be told to leave the driver's cache alone is not let near it. */
    const char *environment[] = {"CUDA_CACHE_DISABLE=1",
                                 getenv("GLIBC_TUNABLES") ? NULL : HEAP_TUNING, NULL};
    if (!worker_start(&hand->worker, WORKER_COMPILER, strings_of(environment), err))
        return false;
    channel_send(hand->worker.channel, &compiler_layout, compiler);
    return true;
}

void pool_warm(struct pool *pool, const struct compiler *compiler, size_t count) {
    struct error ignored;
    while (pool->hands.count < count)
        hire(LIST_PUSH(pool->arena, pool->hands), compiler, &ignored);
}

static void finish(struct shift *shift, struct hand *hand, struct build *build,
                   enum status status) {
    struct job *job = hand->job;
    hand->job = NULL;
    job->status = status;
    shift->unfinished--;
    shift->task->finished(shift->task->context, job, build);
}

/* Ends the worker, and fails its job if it has one. */
static void give_up(struct shift *shift, struct hand *hand, enum status status, const char *why) {
    struct build build;
    layout_clear(&build_layout, &build);
    build.failure = why;
    worker_stop(&hand->worker);
    if (hand->job)
        finish(shift, hand, &build, status);
}

static void send_job(struct hand *hand) {
    hand->since_ns = clock_now_ns();
    channel_send(hand->worker.channel, &build_request_layout, &hand->job->request);
}

/* An idle worker that has the compiler open is best; then a new one; then one to replace. */
static struct hand *free_hand(struct shift *shift, const struct job *job) {
    struct hand *warming = NULL, *other = NULL;
    FOR_EACH (hand, shift->pool->hands) {
        bool suits = hand->worker.pid && text_equal(hand->compiler, job->compiler->path);
        if (!hand->job && suits && hand->ready)
            return hand;
        if (!hand->job)
            *(suits ? &warming : &other) = hand;
    }
    if (!warming && shift->pool->hands.count < shift->task->most_workers)
        return LIST_PUSH(shift->pool->arena, shift->pool->hands);
    return warming ? warming : other;
}

static bool hand_out(struct shift *shift) {
    while (shift->next < shift->task->jobs.count) {
        struct job *job = shift->task->jobs.items[shift->next];
        struct hand *hand = free_hand(shift, job);
        if (!hand)
            return true;
        if (!hand->worker.pid || !text_equal(hand->compiler, job->compiler->path)) {
            worker_stop(&hand->worker);
            if (!hire(hand, job->compiler, shift->err))
                return false;
        }
        hand->job = job;
        shift->next++;
        if (hand->ready)
            send_job(hand);
    }
    return true;
}

static void listen_to(struct shift *shift, struct hand *hand) {
    struct arena *arena = arena_create();
    struct compiler_ready ready = {0};
    struct build build;
    int channel = hand->worker.channel;
    if (hand->ready ? !channel_receive(arena, channel, &build_layout, &build) || !hand->job
                    : !channel_receive(arena, channel, &compiler_ready_layout, &ready)) {
        give_up(shift, hand, STATUS_CRASHED,
                arena_printf(arena, "the compiler ended with %s",
                             worker_autopsy(arena, &hand->worker)));
    } else if (ready.failure) {
        give_up(shift, hand, STATUS_SKIPPED, ready.failure);
    } else if (hand->ready) {
        finish(shift, hand, &build, build.unsupported ? STATUS_SKIPPED : STATUS_COMPILE_FAILED);
    } else {
        hand->ready = true;
        if (hand->job)
            send_job(hand);
    }
    arena_destroy(arena);
}

static void enforce_limits(struct shift *shift, struct hand *hand) {
    const struct measure *limits = shift->task->limits;
    struct arena *arena = arena_create();
    double limit_ns = hand->ready ? limits->compile_timeout_ns : START_LIMIT_MS * 1e6;
    if (clock_since_ns(hand->since_ns) > limit_ns)
        give_up(shift, hand, STATUS_TIMED_OUT,
                arena_printf(
                    arena, "the compiler ran for over %s; measure.compile_timeout sets that limit",
                    units_duration(arena, limit_ns)));
    else if (process_resident_bytes(hand->worker.pid) > limits->compile_memory_bytes)
        give_up(shift, hand, STATUS_COMPILE_FAILED,
                arena_printf(
                    arena,
                    "the compiler took over %s of memory; measure.compile_memory sets that limit",
                    units_bytes(arena, limits->compile_memory_bytes)));
    arena_destroy(arena);
}

static void wait_for_news(struct shift *shift, uint64_t *checked_ns) {
    struct pool *pool = shift->pool;
    int channels[pool->hands.count + 1];
    for (size_t i = 0; i < pool->hands.count; i++)
        channels[i] = pool->hands.items[i].worker.pid ? pool->hands.items[i].worker.channel : -1;
    size_t ready = channel_wait(channels, pool->hands.count, TICK_MS);
    if (ready < pool->hands.count)
        listen_to(shift, &pool->hands.items[ready]);
    if (clock_since_ns(*checked_ns) < TICK_MS * 1e6)
        return;
    *checked_ns = clock_now_ns();
    FOR_EACH (hand, pool->hands)
        if (hand->job)
            enforce_limits(shift, hand);
}

bool pool_run(struct pool *pool, const struct pool_task *task, struct error *err) {
    struct shift shift = {pool, task, 0, task->jobs.count, err};
    uint64_t checked_ns = clock_now_ns();
    /* A worker that died while it was idle must not cost a job. */
    FOR_EACH (hand, pool->hands)
        if (hand->worker.pid && channel_wait(&hand->worker.channel, 1, 0) == 0)
            listen_to(&shift, hand);
    while (shift.unfinished) {
        if (!(process_interrupted() ? error_interrupted(err) : hand_out(&shift))) {
            pool_stop(pool);
            return false;
        }
        wait_for_news(&shift, &checked_ns);
    }
    return true;
}

void pool_dismiss(struct pool *pool) {
    FOR_EACH (hand, pool->hands) {
        if (hand->worker.pid)
            process_kill(hand->worker.pid);
        hand->compiler[0] = '\0';
    }
}

void pool_stop(struct pool *pool) {
    pool_dismiss(pool);
    FOR_EACH (hand, pool->hands)
        worker_stop(&hand->worker);
    pool->hands.count = 0;
}

struct compiler_ready pool_ask(struct arena *arena, const struct compiler *compiler) {
    struct hand hand;
    struct error err;
    struct compiler_ready ready = {0};
    if (!hire(&hand, compiler, &err))
        return (struct compiler_ready){arena_strdup(arena, err.message)};
    if (channel_wait(&hand.worker.channel, 1, START_LIMIT_MS) != 0 ||
        !channel_receive(arena, hand.worker.channel, &compiler_ready_layout, &ready))
        ready.failure =
            arena_printf(arena, "it ended with %s", worker_autopsy(arena, &hand.worker));
    worker_stop(&hand.worker);
    return ready;
}
