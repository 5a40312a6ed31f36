#include "profile/account.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/units.h"
#include "profile/kernel_list.h"
#include "profile/ledger.h"
#include "profile/module_list.h"
#include "profile/sequence.h"
#include "profile/submissions.h"
#include "profile/timeline.h"

enum { SLOTS = 4096, MOST_DEVICES = 32 };

static const struct {
    enum activity phase;
    bool allocates, waits;
} call_kinds[CALL_KINDS] = {
    [CALL_NONE] = {.phase = ACTIVITY_IDLE},
    [CALL_INIT] = {.phase = ACTIVITY_INIT},
    [CALL_CONTEXT] = {.phase = ACTIVITY_CONTEXT},
    [CALL_LOAD] = {.phase = ACTIVITY_LOADING},
    [CALL_ALLOCATE] = {.phase = ACTIVITY_ALLOCATION, .allocates = true},
    [CALL_ALLOCATE_ASYNC] = {.phase = ACTIVITY_ALLOCATION},
    [CALL_COPY] = {.phase = ACTIVITY_COPIES},
    [CALL_DOWNLOAD] = {.phase = ACTIVITY_COPIES, .waits = true},
    [CALL_WAIT] = {.phase = ACTIVITY_WAITING, .waits = true},
    [CALL_LAUNCH] = {.phase = ACTIVITY_LAUNCHING},
    [CALL_LAUNCH_GRAPH] = {.phase = ACTIVITY_LAUNCHING},
    [CALL_PREPARE] = {.phase = ACTIVITY_LAUNCHING},
};

static const struct profile_copies copy_kinds[COPY_KINDS] = {
    [COPY_UPLOAD_PAGEABLE] = {.kind = TRANSFER_UPLOAD, .pageable = true},
    [COPY_UPLOAD_PINNED] = {.kind = TRANSFER_UPLOAD},
    [COPY_DOWNLOAD_PAGEABLE] = {.kind = TRANSFER_DOWNLOAD, .pageable = true},
    [COPY_DOWNLOAD_PINNED] = {.kind = TRANSFER_DOWNLOAD},
    [COPY_ON_DEVICE] = {.kind = TRANSFER_DEVICE},
    [COPY_BETWEEN_DEVICES] = {.kind = TRANSFER_PEER},
    [COPY_FILL] = {.kind = TRANSFER_FILL},
};

struct watched_process {
    uint32_t pid;
    size_t index;
    struct module_list *modules;
    size_t module_count;
    struct device *devices[MOST_DEVICES];
    struct submissions submissions;
};

/* What a thread has loaded since it last did anything else: the hidden part of a first launch. */
struct thread_state {
    double load_ns;
    uint64_t call_end_ns;
    enum call_kind call;
    uint32_t correlation;
    size_t call_index; /* in the profile's calls */
};

struct cached_row {
    const struct watched_process *process;
    size_t module_count;
    uint64_t name, registers;
    struct kernel_row *row;
};

struct account {
    struct arena *arena;
    struct call_costs costs;
    uint64_t start_ns, end_ns;
    struct profile *profile;
    struct sequence sequence;
    struct ledger *ledger;
    struct kernel_list *kernels;
    struct map texts;
    LIST(struct watched_process *) processes;
    LIST(uint64_t) call_names; /* of the profile's calls */
    struct profile_copies copies[COPY_KINDS];
    int64_t lost_launches;
    double late_ns;
    bool spans_gpus;
    /* In these, a newer entry pushes out an older one. */
    struct submission *submissions;
    struct thread_state threads[SLOTS];
    struct cached_row rows[SLOTS];
};

static const char *text_of(const struct account *account, uint64_t name) {
    char key[17];
    snprintf(key, sizeof key, "%" PRIx64, name);
    const char *text = map_get(&account->texts, key);
    return text ? text : "?";
}

static size_t slot_of(const struct watched_process *process, uint64_t key, size_t slots) {
    return (key + process->index * 0x9e3779b1) % slots;
}

static struct interval time_of(const struct ring_record *record) {
    return (struct interval){.start_ns = record->start_ns, .end_ns = record->end_ns};
}

static double length_ns(const struct ring_record *record) {
    return (double)(record->end_ns - record->start_ns);
}

static void add_span(struct account *account, const struct event *event, enum activity phase,
                     const char *name) {
    const struct watched_process *process = event->process;
    timeline_add(account->arena, account->profile, &event->record, account->start_ns,
                 process->index ? process->pid : 0,
                 (struct profile_span){.name = name, .phase = phase});
}

static double cost_of(const struct account *account, const struct event *event) {
    const struct call_costs *costs = &account->costs;
    switch (event->record.detail) {
    case CALL_LAUNCH: return costs->launch_ns;
    case CALL_LAUNCH_GRAPH:
        return fmin(length_ns(&event->record),
                    fmax(costs->graph_kernel_ns, 0) *
                        submissions_find(&event->process->submissions, event->record.correlation)
                            ->graph_kernels);
    case CALL_COPY:
    case CALL_DOWNLOAD: return costs->copy_ns;
    default: return costs->other_ns;
    }
}

static struct profile_call *call_of(struct account *account, uint64_t name, enum activity phase) {
    for (size_t i = 0; i < account->call_names.count; i++)
        if (account->call_names.items[i] == name)
            return &account->profile->calls.items[i];
    LIST_ADD(account->arena, account->call_names, name);
    struct profile_call *call = LIST_PUSH(account->arena, account->profile->calls);
    *call = (struct profile_call){.name = text_of(account, name), .phase = phase};
    return call;
}

static void add_to_phase(struct profile_phase *phase, int64_t count, double calls_ns) {
    phase->count += count;
    phase->calls_ns = fmax(phase->calls_ns, 0) + calls_ns;
}

static void take_call(struct account *account, const struct event *event,
                      struct thread_state *thread) {
    const struct ring_record *record = &event->record;
    enum call_kind kind = record->detail;
    struct host_work work = {.time = time_of(record),
                             .phase = call_kinds[kind].phase,
                             .cost_ns = fmax(cost_of(account, event), 0),
                             .allocates = call_kinds[kind].allocates,
                             .waits = call_kinds[kind].waits};
    ledger_add_host(account->ledger, work);
    struct profile_call *call = call_of(account, record->name, work.phase);
    double ns = round(fmax(length_ns(record) - work.cost_ns, 0));
    call->count++;
    call->ns += ns;
    add_to_phase(&account->profile->phases[work.phase], 1, ns);
    add_span(account, event, work.phase, call->name);
    if (kind == CALL_LAUNCH)
        submissions_find(&event->process->submissions, record->correlation)->load_ns =
            (float)thread->load_ns;
    *thread = (struct thread_state){.load_ns =
                                        kind == CALL_LOAD ? thread->load_ns + length_ns(record) : 0,
                                    .call_end_ns = record->end_ns,
                                    .call = kind,
                                    .correlation = record->correlation,
                                    .call_index = (size_t)(call - account->profile->calls.items)};
}

/* Loading, a compile or overhead, which is no part of the time of the call that it is in. */
static void take_inner(struct account *account, const struct event *event,
                       struct thread_state *thread, enum activity phase) {
    const struct ring_record *record = &event->record;
    enum call_kind within = record->start_ns < thread->call_end_ns ? thread->call : CALL_NONE;
    ledger_add_host(account->ledger, (struct host_work){.time = time_of(record), .phase = phase});
    add_span(account, event, phase, activity_names[phase]);
    if (within != CALL_NONE && call_kinds[within].phase != phase) {
        struct profile_call *call = &account->profile->calls.items[thread->call_index];
        double ns = fmin(length_ns(record), call->ns);
        call->ns -= ns;
        add_to_phase(&account->profile->phases[call->phase], 0, -ns);
    }
    if (phase == ACTIVITY_OVERHEAD && within == CALL_LOAD)
        thread->load_ns = fmax(thread->load_ns - length_ns(record), 0);
    else if (phase == ACTIVITY_LOADING && within == CALL_LAUNCH)
        submissions_find(&event->process->submissions, thread->correlation)->load_ns +=
            (float)length_ns(record);
    else if (phase == ACTIVITY_LOADING && within == CALL_NONE)
        thread->load_ns += length_ns(record);
    else if (phase == ACTIVITY_JIT)
        add_to_phase(&account->profile->phases[phase], record->detail != JIT_STORED,
                     length_ns(record));
}

static struct kernel_row *row_of(struct account *account, const struct event *event) {
    const struct ring_record *record = &event->record;
    const struct watched_process *process = event->process;
    struct cached_row *cached = &account->rows[slot_of(process, record->name, SLOTS)];
    if (cached->process != process || cached->module_count != process->module_count ||
        cached->name != record->name || cached->registers != record->registers)
        *cached = (struct cached_row){
            .process = process,
            .module_count = process->module_count,
            .name = record->name,
            .registers = record->registers,
            .row = kernel_list_row(account->kernels, text_of(account, record->name),
                                   record->registers, module_list_find(process->modules, record))};
    return cached->row;
}

static void note_device(struct account *account, const struct event *event) {
    struct device **first = &account->profile->environment.gpu;
    struct device *device = event->process->devices[event->record.device % MOST_DEVICES];
    *first = *first ? *first : device;
    account->spans_gpus |= device && device != *first && !text_equal(device->uuid, (*first)->uuid);
}

static void take_gpu_work(struct account *account, const struct event *event) {
    const struct ring_record *record = &event->record;
    const struct submission *call =
        submissions_find(&event->process->submissions, record->correlation);
    bool is_kernel = record->kind == RECORD_KERNEL;
    double cost_ns = record->detail ? account->costs.queued_in_graph_ns : account->costs.queued_ns;
    struct gpu_work work = {.time = time_of(record),
                            .is_kernel = is_kernel,
                            .submitted_ns = call->end_ns,
                            .cost_ns = is_kernel ? fmax(cost_ns, 0) : 0};
    account->late_ns += (double)ledger_add_gpu(account->ledger, work);
    if (is_kernel) {
        struct kernel_row *row = row_of(account, event);
        note_device(account, event);
        kernel_list_add(account->kernels, row, record, call->load_ns);
        add_span(account, event, ACTIVITY_KERNELS, kernel_list_label(row));
        return;
    }
    struct profile_copies *copies = &account->copies[record->detail];
    copies->count++;
    copies->bytes += (double)record->bytes;
    copies->ns += length_ns(record);
    add_span(account, event, ACTIVITY_COPIES, transfer_names[copies->kind]);
}

static void take(void *context, const struct event *event) {
    struct account *account = context;
    const struct ring_record *record = &event->record;
    struct watched_process *process = event->process;
    struct thread_state *thread = &account->threads[slot_of(process, record->lane, SLOTS)];
    if (record->start_ns > account->end_ns) /* from a process that outlived the program */
        return;
    const char *name = record->kind == RECORD_MODULE ? text_of(account, record->name) : NULL;
    process->module_count += module_list_add(process->modules, record, name);
    switch (record->kind) {
    case RECORD_CALL: take_call(account, event, thread); break;
    case RECORD_OVERHEAD: take_inner(account, event, thread, ACTIVITY_OVERHEAD); break;
    case RECORD_LOADING: take_inner(account, event, thread, ACTIVITY_LOADING); break;
    case RECORD_JIT: take_inner(account, event, thread, ACTIVITY_JIT); break;
    case RECORD_UNKNOWN: take_inner(account, event, thread, ACTIVITY_UNRECORDED); break;
    case RECORD_KERNEL:
    case RECORD_COPY: take_gpu_work(account, event); break;
    default: break;
    }
}

struct account *account_new(struct arena *arena, struct call_costs costs, uint64_t start_ns) {
    struct account *account = NEW(arena, struct account);
    account->arena = account->texts.arena = arena;
    account->costs = costs;
    account->start_ns = start_ns;
    account->end_ns = UINT64_MAX;
    account->profile = layout_new(arena, &profile_layout);
    account->sequence =
        (struct sequence){.take = take,
                          .context = account,
                          .events = NEW_ARRAY(arena, struct event, SEQUENCE_WINDOW)};
    account->ledger = ledger_new(arena, start_ns);
    account->kernels = kernel_list_new(arena);
    account->submissions = submissions_new_table(arena);
    memcpy(account->copies, copy_kinds, sizeof copy_kinds);
    return account;
}

struct watched_process *account_add_process(struct account *account, uint32_t pid) {
    struct watched_process *process = NEW(account->arena, struct watched_process);
    *process = (struct watched_process){
        .pid = pid, .index = account->processes.count, .modules = module_list_new(account->arena)};
    LIST_ADD(account->arena, account->processes, process);
    process->submissions = (struct submissions){.process = (uint32_t)account->processes.count,
                                                .table = account->submissions};
    return process;
}

void account_add_text(struct account *account, uint64_t name, struct blob text) {
    char key[17];
    snprintf(key, sizeof key, "%" PRIx64, name);
    if (!map_get(&account->texts, key))
        map_put(&account->texts, arena_strdup(account->arena, key),
                arena_copy(account->arena, text.data, text.size));
}

void account_add_cubin(struct watched_process *process, uint32_t number, struct blob cubin) {
    module_list_add_cubin(process->modules, number, cubin);
}

static void add_device(struct account *account, struct watched_process *process,
                       const struct ring_record *record) {
    struct device **device = &process->devices[record->device % MOST_DEVICES];
    if (*device)
        return;
    *device = layout_new(account->arena, &device_layout);
    (*device)->name = text_of(account, record->name);
    (*device)->uuid = device_uuid_text(account->arena, record->uuid);
}

void account_add(struct account *account, struct watched_process *process,
                 const struct ring_record *record) {
    if (record->kind == RECORD_DEVICE)
        add_device(account, process, record);
    /* Work that had not finished, or that a fault cut short, has no times. */
    if (record->start_ns < account->start_ns || record->end_ns < record->start_ns ||
        (record->kind == RECORD_CALL && record->detail >= CALL_KINDS) ||
        (record->kind == RECORD_COPY && record->detail >= COPY_KINDS))
        return;
    submissions_note(&process->submissions, record);
    if (record->kind != RECORD_OVERHEAD)
        ledger_expect(account->ledger, record->end_ns);
    sequence_add(&account->sequence, &(struct event){.record = *record, .process = process});
}

/* Without this, work whose records were lost would pass for an idle GPU. */
void account_end_process(struct account *account, struct watched_process *process,
                         uint64_t end_ns) {
    struct interval unknown;
    account->lost_launches += submissions_lost(&process->submissions, end_ns, &unknown);
    if (unknown.start_ns < unknown.end_ns)
        account_add(account, process,
                    &(struct ring_record){.kind = RECORD_UNKNOWN,
                                          .start_ns = unknown.start_ns,
                                          .end_ns = unknown.end_ns});
}

static void add_warnings(struct account *account, struct profile *profile) {
    struct arena *arena = account->arena;
    profile->complete = !account->lost_launches;
    if (account->lost_launches)
        strings_printf(arena, &profile->warnings,
                       "The kernels of %" PRId64
                       " launch%s are missing: they failed, or the process "
                       "ended before they did or before their times were read.",
                       account->lost_launches, account->lost_launches == 1 ? "" : "es");
    if (account->late_ns > profile->wall_ns / 100)
        strings_printf(arena, &profile->warnings,
                       "%s of the GPU's work was reported too late to be placed, so the phases "
                       "may count it as the host's.",
                       units_duration(arena, account->late_ns));
    if (account->spans_gpus)
        LIST_ADD(arena, profile->warnings,
                 "Kernels ran on several GPUs. The GPU counts as idle only while all of them are.");
}

struct profile *account_close(struct account *account, uint64_t end_ns) {
    struct arena *arena = account->arena;
    struct profile *profile = account->profile;
    account->end_ns = end_ns;
    sequence_finish(&account->sequence);
    ledger_close(account->ledger, end_ns, profile);
    kernel_list_report(arena, account->kernels, profile);
    FOR_EACH (process, account->processes) {
        module_list_report(arena, (*process)->modules, profile);
        if (!profile->environment.gpu)
            profile->environment.gpu = (*process)->devices[0];
    }
    for (size_t kind = 0; kind < COPY_KINDS; kind++)
        if (account->copies[kind].count)
            LIST_ADD(arena, profile->copies, account->copies[kind]);
    FOR_EACH (kernel, profile->kernels)
        profile->phases[ACTIVITY_KERNELS].count += kernel->count;
    profile->kind = "profile";
    profile->format = PROFILE_FORMAT;
    profile->costs = account->costs;
    profile_sort(profile);
    add_warnings(account, profile);
    return profile;
}
