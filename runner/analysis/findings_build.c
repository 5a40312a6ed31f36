/* Rules about how a trial was built: its flags, defines, arch and module. */
#include <inttypes.h>

#include "analysis/findings_rules.h"

static bool is_debug(const struct result *result) {
    return finding_option(result, "-G") || (result->code && result->code->debug);
}

bool finding_debug(struct subject *subject) {
    const struct result *result = subject->result, *baseline = subject->baseline;
    bool is_optimised = finding_option(result, "--dopt") != NULL;
    if (!is_debug(result) || (baseline && !is_debug(baseline) && result->versus->same_code))
        return false;
    if (!baseline || is_debug(baseline) || !result->code || !baseline->code ||
        baseline->code->instructions < 1 || !finding_same_kernel(subject)) {
        finding_say(subject,
                    "this is a debug build (-G)%s. For times that a release build will "
                    "match, use -lineinfo, which keeps source lines too.",
                    is_optimised ? "" : ", with optimisation off");
        return true;
    }
    double factor = (double)result->code->instructions / (double)baseline->code->instructions;
    finding_say(subject, "%s: %.1fx the instructions (%" PRId64 " against %" PRId64 ").",
                is_optimised ? "-G with --dopt made an optimised debug build"
                             : "-G turned optimisation off",
                factor, result->code->instructions, baseline->code->instructions);
    return finding_suggest_diff(subject);
}

bool finding_debug_baseline(struct subject *subject) {
    const struct result *result = subject->result, *baseline = subject->baseline;
    if (!baseline || !is_debug(baseline) || is_debug(result) || !result->code || !baseline->code)
        return false;
    finding_say(subject, "it has %s, where %s, a debug build (-G), has %" PRId64 ".",
                finding_count(subject, result->code->instructions, "instruction"),
                baseline->variant, baseline->code->instructions);
    return finding_suggest_diff(subject);
}

/* The flags that `settings` has and `other` lacks, as the user wrote them. */
static const char *extra_flags(const struct subject *subject, const struct trial_settings *settings,
                               const struct trial_settings *other) {
    struct strings extra = {0};
    for (size_t i = 0; i < settings->flags.count; i++) {
        const char *const *flag = &settings->flags.items[i];
        if (strings_contain(other->flags, *flag))
            continue;
        /* In "-maxrregcount 64" only the value may be new. */
        if (**flag != '-' && i > 0 && strings_contain(other->flags, flag[-1]))
            LIST_ADD(subject->arena, extra, flag[-1]);
        LIST_ADD(subject->arena, extra, *flag);
    }
    return extra.count ? text_join(subject->arena, extra, " ") : NULL;
}

/* A define that the source never mentions has a finding of its own. */
static void add_other_defines(const struct subject *subject, struct strings *changes) {
    const struct result *result = subject->result, *baseline = subject->baseline;
    FOR_EACH (define, result->settings.defines) {
        bool is_unused =
            result->compile && strings_contain(result->compile->unused_defines, define->name);
        if (!is_unused &&
            !text_equal(define->value, pairs_get(baseline->settings.defines, define->name)))
            LIST_ADD(subject->arena, *changes,
                     arena_printf(subject->arena, "%s%s%s", define->name, *define->value ? "=" : "",
                                  define->value));
    }
}

bool finding_no_change(struct subject *subject) {
    const struct result *result = subject->result, *baseline = subject->baseline;
    if (!baseline || !result->versus->same_code)
        return false;
    struct arena *arena = subject->arena;
    const struct trial_settings *ours = &result->settings, *theirs = &baseline->settings;
    struct strings changes = {0};
    const char *added = extra_flags(subject, ours, theirs);
    const char *removed = extra_flags(subject, theirs, ours);
    if (added || removed)
        LIST_ADD(arena, changes, added ? added : arena_printf(arena, "leaving out %s", removed));
    add_other_defines(subject, &changes);
    if (result->compile && baseline->compile && result->compile->compiler &&
        !text_equal(result->compile->compiler, baseline->compile->compiler))
        LIST_ADD(arena, changes, arena_printf(arena, "using %s", result->compile->compiler));
    if (!text_equal(ours->source_hash, theirs->source_hash) && !ours->module && !theirs->module)
        LIST_ADD(arena, changes, "the other source");
    if (changes.count == 0)
        return false;
    /* A define may also set the launch's shape or its arguments. */
    finding_say(subject,
                result->versus->same_launch
                    ? "%s changed nothing: the machine code is the same as %s's."
                    : "%s left the machine code the same as %s's, but the launch differs.",
                finding_list(subject, changes), baseline->variant);
    if (finding_option(result, "--extra-device-vectorization") &&
        !finding_option(baseline, "--extra-device-vectorization"))
        finding_say(subject,
                    " For wider loads, let the compiler see the alignment, as float4 does.");
    return true;
}

bool finding_unused_define(struct subject *subject) {
    const struct compile_figures *compile = subject->result->compile;
    if (!compile || compile->unused_defines.count == 0)
        return false;
    bool is_one = compile->unused_defines.count == 1;
    finding_say(subject,
                "neither the source nor its headers mention %s, so defining %s does "
                "nothing to the code. Check the spelling.",
                finding_list(subject, compile->unused_defines), is_one ? "it" : "them");
    return true;
}

static int arch_number(const struct result *result) {
    struct arch arch;
    return result->settings.arch && arch_parse(result->settings.arch, &arch) ? arch.number : 0;
}

bool finding_older_arch(struct subject *subject) {
    const struct result *result = subject->result, *baseline = subject->baseline;
    int ours = arch_number(result);
    bool is_behind_baseline = baseline && baseline->code && ours < arch_number(baseline);
    bool is_behind_gpu = subject->gpu && result->load && ours < subject->gpu->capability;
    if (ours == 0 || !result->code || (!is_behind_baseline && !is_behind_gpu))
        return false;
    if (!is_behind_baseline) {
        finding_say(subject,
                    "it was built for %s, which is older than this GPU's sm_%" PRId64
                    ". Add a variant with `arch: native` to see whether that costs "
                    "anything.",
                    result->settings.arch, subject->gpu->capability);
        return true;
    }
    finding_say(subject, "it was built for %s, which is older than %s's %s", result->settings.arch,
                baseline->variant, baseline->settings.arch);
    if (result->versus->same_code) {
        finding_say(subject, ", and the machine code came out the same.");
        return true;
    }
    finding_say(subject, ", and the machine code differs: %s.", finding_lengths(subject));
    return finding_suggest_diff(subject);
}

/* The opposite, that the driver had to compile, is finding_jit's to say. */
bool finding_module(struct subject *subject) {
    const struct result *result = subject->result;
    if (!result->settings.module || !result->load || result->load->jit || !result->code)
        return false;
    finding_say(subject,
                "the driver found machine code for %s in the module, and compiled nothing.",
                result->code->arch);
    return true;
}
