#include "analysis/findings.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/findings_rules.h"
#include "analysis/ranking.h"
#include "base/units.h"

enum {
    EXPLAINS = 1,    /* it says how a trial's code differs from its baseline's */
    LAST_RESORT = 2, /* it is tried only when no such rule has fired */
    SAID_ONCE = 4,   /* when it fires on every trial of a case, only the first keeps it */
};

static const struct rule {
    const char *name;
    bool (*apply)(struct subject *subject);
    unsigned traits;
} rules[] = {
    {"unrepeatable", finding_unrepeatable},
    {"other-inputs", finding_other_inputs},
    {"biased", finding_biased},
    {"disturbed", finding_disturbed},
    {"debug", finding_debug, EXPLAINS | SAID_ONCE},
    {"debug-baseline", finding_debug_baseline, EXPLAINS},
    {"unused-define", finding_unused_define},
    {"no-shared", finding_no_shared},
    {"no-change", finding_no_change},
    {"fast-math", finding_fast_math, EXPLAINS},
    {"fma", finding_fma, EXPLAINS},
    {"fp64", finding_fp64, EXPLAINS | SAID_ONCE},
    {"spills", finding_spills, EXPLAINS},
    {"local-memory", finding_local_memory, EXPLAINS},
    {"widths", finding_widths, EXPLAINS},
    {"read-only-loads", finding_readonly_loads, EXPLAINS},
    {"occupancy", finding_occupancy, EXPLAINS},
    {"module", finding_module},
    {"jit", finding_jit, SAID_ONCE},
    {"jit-cache", finding_jit_cache},
    {"older-arch", finding_older_arch, EXPLAINS | SAID_ONCE},
    {"other-code", finding_other_code, LAST_RESORT},
    {"lazy-loading", finding_lazy_loading},
    {"startup", finding_startup, SAID_ONCE},
    {"transfers", finding_transfers, SAID_ONCE},
    {"launch-bound", finding_launch_bound, SAID_ONCE},
    {"graph", finding_graph},
    {"bandwidth", finding_bandwidth, SAID_ONCE},
    {"few-blocks", finding_few_blocks, SAID_ONCE},
    {"two-modes", finding_two_modes, SAID_ONCE},
    {"too-short", finding_too_short},
    {"noisy", finding_noisy},
};

void finding_say(struct subject *subject, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_add(&subject->text, arena_vprintf(subject->arena, format, args));
    va_end(args);
}

bool finding_suggest_diff(struct subject *subject) {
    subject->next_step = NEXT_DIFF;
    return true;
}

const char *finding_count(const struct subject *subject, int64_t count, const char *noun) {
    return arena_printf(subject->arena, "%" PRId64 " %s%s", count, noun,
                        units_plural((double)count));
}

const char *finding_lengths(const struct subject *subject) {
    int64_t ours = subject->result->code->instructions;
    int64_t theirs = subject->baseline->code->instructions;
    const char *count = finding_count(subject, ours, "instruction");
    return ours == theirs ? arena_printf(subject->arena, "%s in both", count)
                          : arena_printf(subject->arena, "%s against %" PRId64, count, theirs);
}

const char *finding_list(const struct subject *subject, struct strings items) {
    if (items.count < 2)
        return text_join(subject->arena, items, "");
    const char *last = items.items[--items.count];
    return arena_printf(subject->arena, "%s and %s", text_join(subject->arena, items, ", "), last);
}

const char *finding_option(const struct result *result, const char *prefix) {
    const char *found = NULL;
    if (result && result->compile)
        FOR_EACH (option, result->compile->options)
            found = text_starts(*option, prefix) ? *option : found;
    return found;
}

bool finding_same_kernel(const struct subject *subject) {
    const char *ours = subject->result->settings.kernel;
    const char *theirs = subject->baseline->settings.kernel;
    if (!ours || !theirs)
        return true;
    size_t size = strcspn(ours, "<");
    return size == strcspn(theirs, "<") && strncmp(ours, theirs, size) == 0;
}

static const char *twin_key(struct arena *arena, const struct result *result,
                            enum launch_mode launch, enum loading loading, enum warmth jit_cache) {
    const struct trial_settings *settings = &result->settings;
    struct text key = {.arena = arena};
    text_printf(&key, "%d %d %d %d %" PRId64 " %" PRId64 " %" PRId64, launch, loading, jit_cache,
                settings->cache, result->shard, settings->steps, settings->shared);
    for (size_t i = 0; i < 3; i++)
        text_printf(&key, " %" PRId64 " %" PRId64, settings->grid[i], settings->block[i]);
    const char *const parts[] = {settings->source_hash,
                                 settings->kernel,
                                 settings->arch,
                                 settings->compiler,
                                 text_join(arena, settings->flags, " "),
                                 pairs_join(arena, settings->defines, " "),
                                 pairs_join(arena, settings->params, " ")};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        text_printf(&key, "\n%s", parts[i] ? parts[i] : "");
    return text_string(&key);
}

const struct result *finding_twin(const struct subject *subject, enum launch_mode launch,
                                  enum loading loading, enum warmth jit_cache) {
    return map_get(subject->twins,
                   twin_key(subject->arena, subject->result, launch, loading, jit_cache));
}

struct survey {
    struct arena *arena, *scratch;
    const struct results *results;
    bool names_cases;
    struct map said; /* a finding with its command, by what it says about which code */
};

static void add_word(struct text *text, const char *word) {
    text_printf(text, " %s", text_shell_word(text->arena, word));
}

static const char *diff_command(const struct survey *survey, const struct subject *subject) {
    const struct experiment_info *experiment = &survey->results->experiment;
    const struct result *result = subject->result, *baseline = subject->baseline;
    const char *path = experiment->typed_path ? experiment->typed_path : experiment->path;
    bool is_paired =
        baseline && (baseline->code || (!result->code && baseline->status == STATUS_COMPILED));
    struct text operands = {.arena = subject->arena}, options = {.arena = subject->arena};
    add_word(&operands, path ? path : "FILE");
    if (is_paired)
        add_word(&operands, baseline->variant);
    add_word(&operands, result->variant);
    if (!result->code)
        text_add(&options, " --ptx");
    FOR_EACH (param, result->case_params) {
        if (!survey->names_cases)
            break;
        text_add(&options, " --case");
        add_word(&options, arena_printf(subject->arena, "%s=%s", param->name, param->value));
    }
    FOR_EACH (override, experiment->overrides) {
        text_add(&options, " --set");
        add_word(&options, *override);
    }
    bool looks_like_option = result->variant[0] == '-' || (path && path[0] == '-') ||
                             (is_paired && baseline->variant[0] == '-');
    if (looks_like_option)
        return arena_printf(subject->arena, "jitscope diff%s --%s", text_string(&options),
                            text_string(&operands));
    return arena_printf(subject->arena, "jitscope diff%s%s", text_string(&operands),
                        text_string(&options));
}

static const char *sanitizer_command(const struct survey *survey, const struct subject *subject) {
    const struct experiment_info *experiment = &survey->results->experiment;
    const char *path = experiment->typed_path ? experiment->typed_path : experiment->path;
    struct text command = {.arena = subject->arena};
    text_add(&command, "compute-sanitizer --tool racecheck --target-processes all --launch-count 1 "
                       "--kernel-name-exclude kns=jitscope_ jitscope run");
    add_word(&command, arena_printf(subject->arena, "%s%s", path && *path == '-' ? "./" : "",
                                    path ? path : "FILE"));
    add_word(&command, arena_printf(subject->arena, "--only=%s", subject->result->variant));
    FOR_EACH (override, experiment->overrides) {
        text_add(&command, " --set");
        add_word(&command, *override);
    }
    return text_string(&command);
}

/* Equal for trials whose listings are. */
static const char *code_key(struct arena *arena, const struct result *result) {
    if (!result || result->code)
        return result ? result->code->hash : "";
    const struct trial_settings *settings = &result->settings;
    return arena_printf(arena, "%s %s %s", settings->kernel ? settings->kernel : "",
                        text_join(arena, settings->flags, " "),
                        pairs_join(arena, settings->defines, " "));
}

/* Cases that share their builds get the first one's command, so that reports can say it once. */
static const char *finish_text(struct survey *survey, const struct subject *subject) {
    const char *text = text_string(&subject->text);
    if (subject->next_step == NEXT_SANITIZER)
        return arena_printf(survey->arena, "%s  %s", text, sanitizer_command(survey, subject));
    if (subject->next_step == NEXT_NOTHING)
        return arena_strdup(survey->arena, text);
    const char *key = arena_printf(survey->scratch, "%s\n%s\n%s %s", subject->result->variant, text,
                                   code_key(subject->arena, subject->result),
                                   code_key(subject->arena, subject->baseline));
    const char *whole = map_get(&survey->said, key);
    if (!whole)
        whole = arena_printf(survey->arena, "%s  %s", text, diff_command(survey, subject));
    map_put(&survey->said, key, whole);
    return whole;
}

static void apply_rules(struct survey *survey, struct subject *subject, struct result *result) {
    result->findings.items = NULL;
    result->findings.count = result->findings.capacity = 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        subject->text = (struct text){.arena = subject->arena};
        subject->next_step = NEXT_NOTHING;
        if ((rule->traits & LAST_RESORT && subject->is_explained) || !rule->apply(subject))
            continue;
        LIST_ADD(survey->arena, result->findings, {rule->name, finish_text(survey, subject)});
        subject->is_explained |= (rule->traits & EXPLAINS) != 0;
    }
}

static struct finding *find(const struct result *result, const struct rule *rule) {
    FOR_EACH (finding, result->findings)
        if (finding->rule == rule->name)
            return finding;
    return NULL;
}

/* Equal texts stay, since reports join them and name every trial that they hold for. */
static void say_once(struct arena *arena, struct result *trials, size_t count,
                     const struct rule *rule) {
    struct finding *first = find(trials, rule);
    bool are_equal = true;
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = find(&trials[i], rule);
        if (!finding)
            return;
        are_equal &= text_equal(finding->text, first->text);
    }
    if (are_equal)
        return;
    const char *command = strstr(first->text, "  jitscope diff ");
    size_t size = command ? (size_t)(command - first->text) : strlen(first->text);
    first->text =
        arena_printf(arena, "%.*s This goes for every trial, each with its own figures.%s",
                     (int)size, first->text, first->text + size);
    for (struct result *trial = trials + 1; trial < trials + count; trial++) {
        struct finding *finding = find(trial, rule);
        size_t after = --trial->findings.count - (size_t)(finding - trial->findings.items);
        memmove(finding, finding + 1, after * sizeof *finding);
    }
}

static void survey_case(struct survey *survey, struct result *trials, size_t count) {
    struct arena *arena = arena_create();
    struct map by_name = {.arena = arena}, twins = {.arena = arena};
    const struct result *cubin_trial = NULL;
    for (size_t i = count; i-- > 0;) {
        const struct result *trial = &trials[i];
        const struct trial_settings *settings = &trial->settings;
        map_put(&by_name, trial->variant, trial);
        if (!trial->load)
            continue;
        map_put(&twins,
                twin_key(arena, trial, settings->launch, settings->loading, settings->jit_cache),
                trial);
        cubin_trial = trial->load->jit ? cubin_trial : trial;
    }
    for (struct result *trial = trials; trial < trials + count; trial++) {
        const struct versus *versus = trial->versus;
        const struct result *baseline = versus ? map_get(&by_name, versus->baseline) : NULL;
        const struct device *gpu = ranking_environment(survey->results, trial)->gpu;
        struct subject subject = {arena, survey->results, trial,       baseline,
                                  gpu,   count,           cubin_trial, &twins};
        apply_rules(survey, &subject, trial);
    }
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->traits & SAID_ONCE)
            say_once(survey->arena, trials, count, rule);
    arena_destroy(arena);
}

void findings_add(struct arena *arena, struct results *results) {
    size_t count = results->results.count;
    struct survey survey = {arena, arena_create(), results};
    survey.said.arena = survey.scratch;
    /* `diff` takes the plan's first case by default, which a shard may lack. */
    survey.names_cases =
        count && (results_case_size(results, 0) < count ||
                  (results->results.items[0].index > 0 && results->shards.count > 0));
    for (size_t first = 0, size; first < count; first += size) {
        size = results_case_size(results, first);
        survey_case(&survey, &results->results.items[first], size);
    }
    arena_destroy(survey.scratch);
}
