#include "model/profile.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "model/json.h"

enum { PROFILE_LIMIT_BYTES = 1 << 28 };

const char *const activity_names[] = {"before",     "init",   "context",    "loading",   "jit",
                                      "allocation", "copies", "kernels",    "launching", "waiting",
                                      "idle",       "after",  "unrecorded", "overhead",  NULL};
const char *const transfer_names[] = {"upload", "download", "device", "peer", "fill", NULL};

#define SELF struct profile_program
static LAYOUT(program_layout, FIELD(STRINGS, command), FIELD(NUMBER, exit_status),
              FIELD(NUMBER, signal), FIELD(BOOL, interrupted), FIELD(INT, processes));
#undef SELF

#define SELF struct profile_phase
static LAYOUT(phase_layout, FIELD(NUMBER, ns), FIELD(NUMBER, startup_ns), FIELD(INT, count),
              FIELD(NUMBER, calls_ns));
#undef SELF

struct phases {
    struct profile_phase items[ACTIVITY_COUNT];
};

#define SELF struct phases
#define PHASE(name, which) FIELD_AS(name, STRUCT, items[ACTIVITY_##which], &phase_layout)
static LAYOUT(phases_layout, PHASE("before", BEFORE), PHASE("init", INIT),
              PHASE("context", CONTEXT), PHASE("loading", LOADING), PHASE("jit", JIT),
              PHASE("allocation", ALLOCATION), PHASE("copies", COPIES), PHASE("kernels", KERNELS),
              PHASE("launching", LAUNCHING), PHASE("waiting", WAITING), PHASE("idle", IDLE),
              PHASE("after", AFTER), PHASE("unrecorded", UNRECORDED), PHASE("overhead", OVERHEAD));
#undef SELF

#define SELF struct call_costs
LAYOUT(call_costs_layout, FIELD(NUMBER, launch_ns), FIELD(NUMBER, copy_ns), FIELD(NUMBER, other_ns),
       FIELD(NUMBER, graph_kernel_ns), FIELD(NUMBER, queued_ns), FIELD(NUMBER, queued_in_graph_ns));
#undef SELF

#define SELF struct profile_gap
static LAYOUT(gap_layout, FIELD(INT, count), FIELD(NUMBER, ns), FIELD(NUMBER, median_ns));
#undef SELF

#define SELF struct profile_gpu
#define GAP(name, cause) FIELD_AS(name, STRUCT, gaps[GAP_##cause], &gap_layout)
static LAYOUT(gpu_layout, FIELD(NUMBER, busy_ns), FIELD(NUMBER, idle_ns),
              GAP("allocating", ALLOCATING), GAP("waiting", WAITING), GAP("launching", LAUNCHING),
              GAP("host", HOST));
#undef SELF

#define SELF struct profile_build
static LAYOUT(built_layout, FIELD_REQUIRED(arch), FIELD(STRING, compiler), FIELD(BOOL, debug),
              FIELD(BOOL, from_ptx));
#undef SELF

#define SELF struct profile_kernel
static LAYOUT(kernel_layout, FIELD_REQUIRED(name), FIELD_REQUIRED(label), FIELD_REQUIRED(symbol),
              FIELD(INT, count), FIELD(INT, in_graphs), FIELD(NUMBER, total_ns),
              FIELD(NUMBER, median_ns), FIELD(INTERVAL, quartiles_ns), FIELD(NUMBER, first_ns),
              FIELD(NUMBER, first_load_ns), FIELD(SHAPE, grid), FIELD(SHAPE, block),
              FIELD(INT, shared_bytes), FIELD(BOOL, shape_varies), FIELD(INT, registers),
              FIELD_OF(OBJECT, build, built_layout));
#undef SELF

#define SELF struct profile_module
static LAYOUT(module_layout, FIELD_REQUIRED(loaded_by), FIELD(STRING, kernel), FIELD(INT, kernels),
              FIELD(INT, bytes), FIELD_OF(STRUCT, build, built_layout), FIELD(NUMBER, load_ns),
              FIELD(NUMBER, jit_ns), FIELD(BOOL, cached));
#undef SELF

#define SELF struct profile_copies
static LAYOUT(copies_layout, FIELD_OF(ENUM, kind, transfer_names), FIELD(BOOL, pageable),
              FIELD(INT, count), FIELD(NUMBER, bytes), FIELD(NUMBER, ns));
#undef SELF

#define SELF struct profile_call
static LAYOUT(call_layout, FIELD_REQUIRED(name), FIELD_OF(ENUM, phase, activity_names),
              FIELD(INT, count), FIELD(NUMBER, ns));
#undef SELF

#define SELF struct profile_span
static LAYOUT(timed_layout, FIELD_REQUIRED(name), FIELD_REQUIRED(track),
              FIELD_OF(ENUM, phase, activity_names), FIELD(NUMBER, start_ns), FIELD(NUMBER, ns));
#undef SELF

#define SELF struct profile
LAYOUT(profile_layout, FIELD_REQUIRED(kind), FIELD(INT, format), FIELD(BOOL, complete),
       FIELD_OF(STRUCT, program, program_layout), FIELD_OF(STRUCT, environment, environment_layout),
       FIELD(NUMBER, wall_ns), FIELD(NUMBER, program_ns),
       FIELD_OF(STRUCT, costs, call_costs_layout), FIELD_OF(STRUCT, phases, phases_layout),
       FIELD_OF(STRUCT, gpu, gpu_layout), FIELD_OF(LIST, findings, finding_layout),
       FIELD(STRINGS, warnings), FIELD_OF(LIST, kernels, kernel_layout),
       FIELD_OF(LIST, modules, module_layout), FIELD_OF(LIST, copies, copies_layout),
       FIELD_OF(LIST, calls, call_layout), FIELD_OF(LIST, timeline, timed_layout),
       FIELD(INT, spans_left_out));
#undef SELF

/* Defines NAME, which orders items of that type from the greatest `key` down. */
#define LONGEST_FIRST(name, type, key)                                                             \
    static double name##_key(const struct type *item) {                                            \
        return key;                                                                                \
    }                                                                                              \
    static int name(const void *a, const void *b) {                                                \
        return (name##_key(a) < name##_key(b)) - (name##_key(a) > name##_key(b));                  \
    }
LONGEST_FIRST(by_total, profile_kernel, item->total_ns)
LONGEST_FIRST(by_loading, profile_module, item->load_ns + item->jit_ns)
LONGEST_FIRST(by_copying, profile_copies, item->ns)
LONGEST_FIRST(by_calling, profile_call, item->ns)

#define SORT(list, order)                                                                          \
    ((list).count ? qsort((list).items, (list).count, sizeof *(list).items, order) : (void)0)

void profile_sort(struct profile *profile) {
    SORT(profile->kernels, by_total);
    SORT(profile->modules, by_loading);
    SORT(profile->copies, by_copying);
    SORT(profile->calls, by_calling);
}

const char *profile_command_line(struct arena *arena, const struct profile *profile) {
    struct strings words = {0};
    FOR_EACH (word, profile->program.command)
        LIST_ADD(arena, words, text_shell_word(arena, *word));
    return text_join(arena, words, " ");
}

const char *profile_ending(struct arena *arena, const struct profile *profile) {
    const struct profile_program *program = &profile->program;
    if (program->signal > 0 && program->signal < NSIG)
        return arena_printf(arena, "signal %.0f (%s)", program->signal,
                            strsignal((int)program->signal));
    return arena_printf(arena, "exit status %.0f", program->exit_status);
}

static void add_dimensions(struct text *text, const int64_t sizes[3]) {
    size_t axes = sizes[2] != 1 ? 3 : sizes[1] != 1 ? 2 : 1;
    for (size_t axis = 0; axis < axes; axis++)
        text_printf(text, "%s%" PRId64, axis ? "x" : "", sizes[axis]);
}

const char *profile_shape(struct arena *arena, const struct profile_kernel *kernel) {
    struct text text = {.arena = arena};
    add_dimensions(&text, kernel->grid);
    text_add(&text, " of ");
    add_dimensions(&text, kernel->block);
    text_add(&text, kernel->shape_varies ? ", varies" : "");
    return text_string(&text);
}

const char *profile_code(struct arena *arena, const struct profile_build *build) {
    if (!build->from_ptx)
        return build->arch;
    return text_starts(build->arch, "compute_") ? arena_printf(arena, "PTX for %s", build->arch)
                                                : "PTX";
}

static bool says_profile(const json_t *root) {
    return text_equal(json_string_value(json_object_get(root, "kind")), "profile");
}

bool profile_is(const char *path) {
    struct arena *scratch = arena_create();
    struct blob text;
    struct error ignored;
    bool may_be = file_read(scratch, path, PROFILE_LIMIT_BYTES, &text, &ignored) &&
                  memmem(text.data, text.size, "\"profile\"", strlen("\"profile\""));
    json_t *root = may_be ? json_parse(path, text, "a profile", &ignored) : NULL;
    bool is_profile = says_profile(root);
    json_decref(root);
    arena_destroy(scratch);
    return is_profile;
}

static bool check_kind(const char *name, const json_t *root, struct error *err) {
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (!says_profile(root) || format < 1)
        return error_input(err, "%s is not a profile; `jitscope profile --json` writes one", name);
    return format <= PROFILE_FORMAT ||
           error_input(err, "%s has format %lld, and this jitscope reads up to %d; upgrade it",
                       name, format, PROFILE_FORMAT);
}

struct profile *profile_from_json(struct arena *arena, const char *name, struct blob text,
                                  struct error *err) {
    json_t *root = json_parse(name, text, "a profile", err);
    struct profile *profile = NEW(arena, struct profile);
    bool ok = root && check_kind(name, root, err) &&
              json_to_layout(arena, name, root, &profile_layout, profile, err);
    json_decref(root);
    return ok ? profile : NULL;
}

struct profile *profile_read(struct arena *arena, const char *path, struct error *err) {
    struct blob text;
    return file_read(arena, path, PROFILE_LIMIT_BYTES, &text, err)
               ? profile_from_json(arena, path, text, err)
               : NULL;
}
