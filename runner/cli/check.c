#include "base/unicode.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/session.h"

static const char *sizes_text(struct arena *arena, const int64_t sizes[3]) {
    struct text text = {arena};
    for (int axis = 0; axis < (sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1); axis++)
        text_printf(&text, "%s%lld", axis ? "x" : "", (long long)sizes[axis]);
    return text_string(&text);
}

static const char *describe(struct arena *arena, const struct plan *plan,
                            const struct trial *trial) {
    const struct trial_settings *settings = &trial->settings;
    struct strings parts = {0};
    if (settings->kernel)
        LIST_ADD(arena, parts, settings->kernel);
    if (settings->steps)
        LIST_ADD(arena, parts,
                 arena_printf(arena, "%lld step%s", (long long)settings->steps,
                              units_plural((double)settings->steps)));
    else if (trial->launches)
        LIST_ADD(arena, parts,
                 arena_printf(arena, "grid %s, block %s", sizes_text(arena, settings->grid),
                              sizes_text(arena, settings->block)));
    else
        LIST_ADD(arena, parts, "not run");
    if (!trial->native_arch)
        LIST_ADD(arena, parts, arch_name(arena, trial->request.arch));
    if (settings->compiler && !text_equal(settings->compiler, "nvrtc"))
        LIST_ADD(arena, parts, settings->compiler);
    if (settings->flags.count)
        LIST_ADD(arena, parts, text_join(arena, settings->flags, " "));
    FOR_EACH (define, settings->defines)
        if (!text_equal(pairs_get(trial->axes, define->name), define->value))
            LIST_ADD(arena, parts, arena_printf(arena, "-D%s=%s", define->name, define->value));
    if (trial->baseline == (size_t)(trial - plan->trials.items))
        LIST_ADD(arena, parts, "baseline");
    return text_join(arena, parts, "; ");
}

static const char *list_trials(struct arena *arena, const struct experiment *experiment,
                               const struct plan *plan) {
    struct text out = {arena};
    size_t widest = 0, cases = 0;
    FOR_EACH (trial, plan->trials) {
        size_t width = unicode_width(unicode_printable(arena, trial->name, false));
        widest = width > widest ? width : widest;
    }
    text_printf(&out, "%s: %zu trial%s in %zu case%s\n",
                unicode_printable(arena, experiment->name, false), plan->trials.count,
                units_plural((double)plan->trials.count), plan->case_count,
                units_plural((double)plan->case_count));
    FOR_EACH (trial, plan->trials) {
        const char *name = unicode_printable(arena, trial->name, false);
        if (trial->case_index == cases) {
            const char *params =
                unicode_printable(arena, pairs_join(arena, trial->case_params, " "), false);
            text_printf(&out, "\n%s%s", params, *params ? "\n" : "");
            cases++;
        }
        text_printf(&out, "  %s%*s  %s\n", name, (int)(widest - unicode_width(name)), "",
                    unicode_printable(arena, describe(arena, plan, trial), false));
    }
    return text_string(&out);
}

static enum exit_status check(const struct arguments *arguments) {
    struct arena *arena = arguments->arena;
    struct error err;
    struct plan_reads reads = {0};
    const struct experiment *experiment = session_experiment(arena, arguments, &err);
    const struct plan *plan = experiment ? engine_check(arena, experiment, &reads, &err) : NULL;
    if (reads.device)
        console_note("jitscope: check asks no GPU, and takes sm_count as %d and l2_bytes as %d",
                     (int)device_assumed.sm_count, (int)device_assumed.l2_bytes);
    return plan ? console_finish(list_trials(arena, experiment, plan)) : console_fail(&err);
}

const struct command check_command = {
    .name = "check",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Validate an experiment and list its trials, without compiling.",
    .about =
        "Kernels' names and arguments are checked only by run, which also does that with --no-gpu.",
    .options = {experiment_options},
    .run = check,
};
