#include "report/next_step.h"

#include <assert.h>

static void add_overrides(struct text *out, const struct results *results) {
    FOR_EACH (override, results->experiment.overrides)
        text_printf(out, " --set %s", text_shell_word(out->arena, *override));
}

/* `diff` takes the plan's first case by default, which a shard may lack. */
static bool must_name_case(const struct results *results) {
    const struct result *first = results->results.items;
    return !results_same_case(first, first + results->results.count - 1) ||
           (first->index > 0 && results->shards.count > 0);
}

static const char *diff_command(struct arena *arena, const struct results *results,
                                const char *path, const struct result *trial,
                                const struct result *baseline) {
    bool is_paired =
        baseline && (baseline->code || (!trial->code && baseline->status == STATUS_COMPILED));
    struct text operands = {.arena = arena}, options = {.arena = arena};
    text_add_word(&operands, path);
    if (is_paired)
        text_add_word(&operands, baseline->variant);
    text_add_word(&operands, trial->variant);
    text_add(&options, trial->code ? "" : " --ptx");
    if (must_name_case(results))
        FOR_EACH (param, trial->case_params) {
            text_add(&options, " --case");
            text_add_word(&options, arena_printf(arena, "%s=%s", param->name, param->value));
        }
    add_overrides(&options, results);
    if (*path == '-' || *trial->variant == '-' || (is_paired && *baseline->variant == '-'))
        return arena_printf(arena, "jitscope diff%s --%s", options.data, operands.data);
    return arena_printf(arena, "jitscope diff%s%s", operands.data, options.data);
}

const char *next_step_command(struct arena *arena, const struct results *results,
                              enum next_step step, const struct result *trial,
                              const struct result *baseline) {
    const struct experiment_info *experiment = &results->experiment;
    const char *path = experiment->typed_path ? experiment->typed_path : experiment->path;
    path = path ? path : "FILE";
    if (step == NEXT_DIFF)
        return diff_command(arena, results, path, trial, baseline);
    assert(step == NEXT_SANITIZER);
    struct text command = {.arena = arena};
    text_add(&command, "compute-sanitizer --tool racecheck --target-processes all "
                       "--kernel-name-exclude kns=jitscope_ jitscope run");
    text_add_word(&command, arena_printf(arena, "%s%s", *path == '-' ? "./" : "", path));
    text_add_word(&command, arena_printf(arena, "--only=%s", trial->variant));
    add_overrides(&command, results);
    text_add(&command,
             " --set check=off --set measure.max_time=1ms"); /* each launch is slow there */
    return command.data;
}
