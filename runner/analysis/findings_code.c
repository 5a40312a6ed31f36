/* Rules about a trial's machine code. Its counts are of instructions in the code, not of those
 * executed, so these rules say what differs and leave it to the reader to call that the cause. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/findings_rules.h"
#include "base/units.h"

/* The baseline's code, when it differs in ways worth listing: beside a debug build, all does. */
static const struct code *other_code(const struct subject *subject) {
    const struct code *ours = subject->result->code;
    const struct code *theirs = subject->baseline ? subject->baseline->code : NULL;
    if (!ours || !theirs || ours->debug != theirs->debug || text_equal(ours->hash, theirs->hash))
        return NULL;
    return theirs;
}

static bool have_mixes(const struct subject *subject, const struct mix **ours,
                       const struct mix **theirs) {
    const struct code *other = other_code(subject);
    *ours = other ? subject->result->code->mix : NULL;
    *theirs = other ? other->mix : NULL;
    return *ours && *theirs;
}

/* How far the baseline is from the reference that this trial differs from; or if it is that
 * reference, from its own other launches. NaN when that is unknown. */
static double baseline_error(const struct subject *subject) {
    const struct check_figures *theirs = subject->baseline->check;
    const char *reference = subject->result->check->reference;
    if (text_equal(reference, subject->baseline->variant))
        return theirs && theirs->outcome == OUTCOME_REFERENCE ? fmax(theirs->max_abs, 0) : 0;
    if (!theirs || theirs->outcome == OUTCOME_UNCHECKED ||
        !text_equal(reference, theirs->reference))
        return NAN;
    return theirs->outcome == OUTCOME_WRONG ? INFINITY : theirs->max_abs;
}

/* An error beside a change reads as its cost. So it is given only when `is_only_change`, and the
 * baseline shows that it is not there without that change. */
static void say_error(struct subject *subject, bool is_only_change) {
    const struct check_figures *check = subject->result->check;
    bool differs = check && (check->outcome == OUTCOME_CLOSE || check->outcome == OUTCOME_WRONG);
    double without = differs && is_only_change ? baseline_error(subject) : NAN;
    bool is_own_error = without == 0 || (differs && 4 * without < check->max_abs);
    if (check && check->outcome == OUTCOME_IDENTICAL) {
        finding_say(subject, " The output is identical on these inputs.");
    } else if (differs && !is_own_error) {
        if (!isnan(without))
            finding_say(subject, " The output of %s differs too, without that.",
                        subject->baseline->variant);
    } else if (differs && isfinite(check->max_abs)) {
        finding_say(subject, " The output differs from %s by up to %.2g",
                    check->reference ? check->reference : "the reference", check->max_abs);
        /* Beside an element near zero, a harmless error is millions of ulp. */
        if (isfinite(check->max_ulp) && !(check->max_rel > 10 * check->max_scaled))
            finding_say(subject, ", and by up to %.0f ulp", check->max_ulp);
        finding_say(subject, ".");
    } else if (differs) {
        finding_say(subject, " The output differs by more than any finite amount.");
    } else if (!check || check->outcome == OUTCOME_UNCHECKED) {
        finding_say(subject, " Its error was not measured.");
    }
}

/* An option that this trial has and its baseline lacks, or NULL. */
static const char *new_option(const struct subject *subject, const char *prefix) {
    const char *option = finding_option(subject->result, prefix);
    return text_equal(option, finding_option(subject->baseline, prefix)) ? NULL : option;
}

/* Exact code uses some of these instructions too, as first guesses. So only a kind that the
 * baseline lacks altogether is news. */
static struct strings new_approximations(const struct subject *subject, const struct mix *ours,
                                         const struct mix *theirs, const char *link) {
    const struct approximations *now = &ours->approximations, *before = &theirs->approximations;
    const struct {
        const char *function, *instruction;
        bool is_new;
    } kinds[] = {
        {"sine", "MUFU.SIN", now->sin && !before->sin},
        {"cosine", "MUFU.COS", now->cos && !before->cos},
        {"exponential", "MUFU.EX2", now->exp2 && !before->exp2},
        {"logarithm", "MUFU.LG2", now->log2 && !before->log2},
        {"square root", "MUFU.SQRT", now->sqrt && !before->sqrt},
        {"tanh", "MUFU.TANH", now->tanh && !before->tanh},
        {"division", "MUFU.RCP without the exact rounding",
         now->rcp && !ours->exact_divisions && theirs->exact_divisions},
    };
    struct strings found = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].is_new)
            LIST_ADD(subject->arena, found,
                     arena_printf(subject->arena, "%s %s %s", kinds[i].function, link,
                                  kinds[i].instruction));
    return found;
}

/* Whether `flags` are all that the compiler got differently, and so must be what changed the code.
 */
static bool are_only_change(const struct subject *subject, struct strings flags) {
    const struct result *ours = subject->result, *theirs = subject->baseline;
    if (!theirs->compile || !text_equal(ours->compile->compiler, theirs->compile->compiler) ||
        !text_equal(ours->settings.source_hash, theirs->settings.source_hash) ||
        !text_equal(ours->settings.kernel, theirs->settings.kernel))
        return false;
    FOR_EACH (option, ours->compile->options)
        if (!strings_contain(theirs->compile->options, *option) && !strings_contain(flags, *option))
            return false;
    FOR_EACH (option, theirs->compile->options)
        if (!strings_contain(ours->compile->options, *option) && !strings_contain(flags, *option))
            return false;
    return true;
}

static bool explains_error(const struct subject *subject, struct strings flags) {
    const struct trial_settings *ours = &subject->result->settings;
    const struct trial_settings *theirs = &subject->baseline->settings;
    return are_only_change(subject, flags) && subject->result->versus->same_launch &&
           text_equal(pairs_join(subject->arena, ours->defines, " "),
                      pairs_join(subject->arena, theirs->defines, " "));
}

bool finding_fast_math(struct subject *subject) {
    static const char *const options[] = {"--use_fast_math", "--prec-div=false",
                                          "--prec-sqrt=false"};
    const struct mix *ours, *theirs;
    if (!have_mixes(subject, &ours, &theirs))
        return false;
    struct strings flags = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (new_option(subject, options[i]) && finding_same_kernel(subject))
            LIST_ADD(subject->arena, flags, options[i]);
    struct strings swaps = new_approximations(subject, ours, theirs, flags.count ? "into" : "as");
    if (flags.count && swaps.count)
        finding_say(subject, "%s turned %s", finding_list(subject, flags),
                    finding_list(subject, swaps));
    else if (flags.count && are_only_change(subject, flags))
        finding_say(subject, "%s changed the code, with no new kind of approximation in it",
                    finding_list(subject, flags));
    else if (swaps.count)
        finding_say(subject, "unlike %s, it computes %s", subject->baseline->variant,
                    finding_list(subject, swaps));
    else
        return false;
    finding_say(subject, ": %s.", finding_lengths(subject));
    say_error(subject, !flags.count || explains_error(subject, flags));
    return finding_suggest_diff(subject);
}

bool finding_fma(struct subject *subject) {
    const struct mix *ours, *theirs;
    if (!have_mixes(subject, &ours, &theirs) || ours->fma == theirs->fma)
        return false;
    int64_t now = ours->fp32 + ours->fp64, before = theirs->fp32 + theirs->fp64;
    bool is_off = text_equal(finding_option(subject->result, "--fmad"), "--fmad=false");
    bool was_off = text_equal(finding_option(subject->baseline, "--fmad"), "--fmad=false");
    /* Without the flag, the sign is the same work done by none on one side and some on the other.
     */
    bool is_same_work = (!ours->fma || !theirs->fma) && now + ours->fma == before + theirs->fma;
    if (is_off == was_off && !is_same_work)
        return false;
    if (is_off != was_off)
        finding_say(subject, is_off ? "--fmad=false keeps multiplies and adds apart: "
                                    : "multiplies and adds may be fused, and then round once: ");
    else
        finding_say(subject, "it has ");
    finding_say(subject, "%s among %s, against %" PRId64 " among %" PRId64 " in %s.",
                finding_count(subject, ours->fma, "fused multiply-add"),
                finding_count(subject, now, "floating-point instruction"), theirs->fma, before,
                subject->baseline->variant);
    say_error(subject, is_off == was_off ||
                           explains_error(subject, strings_of((const char *[]){
                                                       "--fmad=false", "--fmad=true", NULL})));
    return finding_suggest_diff(subject);
}

/* sinf has FP64 of its own, and printf promotes floats, but neither does both. */
static bool computes_floats_as_doubles(const struct result *result) {
    const struct mix *mix = result && result->code ? result->code->mix : NULL;
    return mix && mix->promotions > 0 && mix->fp64 > 0;
}

bool finding_fp64(struct subject *subject) {
    if (!computes_floats_as_doubles(subject->result) ||
        computes_floats_as_doubles(subject->baseline))
        return false;
    const struct mix *mix = subject->result->code->mix;
    finding_say(subject,
                "it has %s from float to double and %s. If that is not meant, look for a "
                "literal without its f, such as 0.5, or a double function.",
                finding_count(subject, mix->promotions, "conversion"),
                finding_count(subject, mix->fp64, "FP64 instruction"));
    return finding_suggest_diff(subject);
}

bool finding_spills(struct subject *subject) {
    const struct code *code = subject->result->code;
    const struct code *theirs = subject->baseline ? subject->baseline->code : NULL;
    if (!code || code->debug || !(code->spill_bytes > 0) ||
        (theirs && theirs->spill_bytes == code->spill_bytes))
        return false;
    finding_say(subject,
                "with %s a thread it spills to local memory: %.0f bytes of stores and %.0f "
                "of loads.",
                finding_count(subject, code->registers, "register"), code->spill_store_bytes,
                code->spill_load_bytes);
    if (theirs && theirs->spill_bytes == 0)
        finding_say(subject, " With %" PRId64 ", %s spills nothing.", theirs->registers,
                    subject->baseline->variant);
    const char *cap = finding_option(subject->result, "--maxrregcount");
    if (cap) {
        finding_say(subject, " Try a higher cap than %s.", cap);
        return true;
    }
    finding_say(subject, " Look for STL and LDL.");
    return finding_suggest_diff(subject);
}

bool finding_local_memory(struct subject *subject) {
    const struct mix *ours, *theirs;
    const struct code *code = subject->result->code;
    if (!have_mixes(subject, &ours, &theirs) || code->spill_bytes > 0 || ours->local_loads == 0 ||
        theirs->local_loads > 0)
        return false;
    finding_say(subject,
                "it keeps %" PRId64 " bytes a thread in local memory, with %s and %s, where "
                "%s has none. Look for an array that is indexed at run time.",
                code->stack_bytes, finding_count(subject, ours->local_loads, "load"),
                finding_count(subject, ours->local_stores, "store"), subject->baseline->variant);
    return finding_suggest_diff(subject);
}

bool finding_no_shared(struct subject *subject) {
    const struct trial_settings *settings = &subject->result->settings;
    const struct code *code = subject->result->code;
    if (!code || !code->mix || code->mix->shared_loads == 0 || code->shared_bytes > 0 ||
        settings->shared > 0 || settings->steps > 0 || settings->grid[0] == 0)
        return false;
    finding_say(
        subject,
        "it loads from shared memory, but declares none and is launched with none. If it has "
        "an `extern __shared__` array, give that array's bytes as `shared`.");
    return true;
}

struct widest {
    int bits;
    int64_t count, total;
};

static struct widest widest_of(const struct widths *widths) {
    const int64_t counts[] = {widths->b8,  widths->b16,  widths->b32,
                              widths->b64, widths->b128, widths->b256};
    struct widest widest = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0)
            widest = (struct widest){8 << i, counts[i], widest.total + counts[i]};
    return widest;
}

static void say_width(struct subject *subject, const char *noun, const struct widths *ours,
                      const struct widths *theirs) {
    struct widest now = widest_of(ours), before = widest_of(theirs);
    if (!now.bits || !before.bits || now.bits == before.bits)
        return;
    finding_say(subject, "%s%s %s from %d to %d bits (%" PRId64 " of its %" PRId64 ")",
                subject->text.size ? ", and " : "", noun,
                now.bits > before.bits ? "widened" : "narrowed", before.bits, now.bits, now.count,
                now.total);
}

bool finding_widths(struct subject *subject) {
    const struct mix *ours, *theirs;
    /* Exact maths functions load from tables, which are not what the reader would think of. */
    if (!have_mixes(subject, &ours, &theirs) || new_option(subject, "--use_fast_math"))
        return false;
    say_width(subject, "loads", &ours->loads, &theirs->loads);
    say_width(subject, "stores", &ours->stores, &theirs->stores);
    if (subject->text.size == 0)
        return false;
    finding_say(subject, ".");
    return finding_suggest_diff(subject);
}

bool finding_readonly_loads(struct subject *subject) {
    const struct mix *ours, *theirs;
    if (!have_mixes(subject, &ours, &theirs) || ours->readonly_loads == 0 ||
        theirs->readonly_loads > 0)
        return false;
    int64_t loads = widest_of(&ours->loads).total;
    if (loads != widest_of(&theirs->loads).total)
        return false;
    finding_say(subject,
                "it marks %" PRId64 " of its %s as read-only (LDG.CONSTANT), which frees "
                "the compiler to move them past stores; %s marks none.",
                ours->readonly_loads, finding_count(subject, loads, "load"),
                subject->baseline->variant);
    return finding_suggest_diff(subject);
}

static void say_limit(struct subject *subject, const struct result *result) {
    const struct code *code = result->code;
    const int64_t *block = result->settings.block;
    const char *limit = code->occupancy->limit;
    if (text_equal(limit, "registers"))
        finding_say(subject, "%" PRId64 " registers a thread", code->registers);
    else if (text_equal(limit, "shared memory"))
        finding_say(subject, "%s of shared memory a block",
                    units_bytes(subject->arena,
                                (double)code->shared_bytes + (double)result->settings.shared));
    else
        finding_say(subject, "a block size of %.0f",
                    (double)block[0] * (double)block[1] * (double)block[2]);
}

bool finding_occupancy(struct subject *subject) {
    static const double least_change = 0.1;
    const struct result *result = subject->result, *baseline = subject->baseline;
    if (!baseline || !result->code || !baseline->code || result->code->debug ||
        baseline->code->debug || !finding_same_kernel(subject))
        return false;
    const struct occupancy *ours = result->code->occupancy, *theirs = baseline->code->occupancy;
    if (!ours || !theirs || !(fabs(ours->share - theirs->share) >= least_change))
        return false;
    bool fell = ours->share < theirs->share;
    finding_say(subject, "occupancy %s from %.0f%% to %.0f%%; %s", fell ? "fell" : "rose",
                theirs->share * 100, ours->share * 100, fell ? "it" : baseline->variant);
    finding_say(subject, " is limited by ");
    say_limit(subject, fell ? result : baseline);
    const struct versus *versus = result->versus;
    bool is_timed = versus->metric == METRIC_RUN && versus->verdict != VERDICT_UNCLEAR;
    if (is_timed && versus->verdict != (fell ? VERDICT_SLOWER : VERDICT_FASTER))
        finding_say(subject, ". It is no %s for that.", fell ? "slower" : "faster");
    else if (!fell)
        finding_say(subject, ".");
    else if (text_equal(ours->limit, "registers"))
        finding_say(subject, ". Try -maxrregcount or __launch_bounds__, and watch for spills.");
    else if (text_equal(ours->limit, "shared memory"))
        finding_say(subject, ". Try less shared memory a block.");
    else
        finding_say(subject, ". Try another block size.");
    return true;
}

/* The kind of instruction whose count changed most, or NULL. */
static const char *largest_change(const struct subject *subject) {
    const struct mix *ours, *theirs;
    if (!have_mixes(subject, &ours, &theirs))
        return NULL;
    const struct {
        const char *name;
        int64_t now, before;
    } kinds[] = {
        {"FP32", ours->fp32, theirs->fp32},
        {"FP64", ours->fp64, theirs->fp64},
        {"FP16", ours->fp16, theirs->fp16},
        {"tensor", ours->tensor, theirs->tensor},
        {"loads", widest_of(&ours->loads).total, widest_of(&theirs->loads).total},
        {"stores", widest_of(&ours->stores).total, widest_of(&theirs->stores).total},
        {"shared loads", ours->shared_loads, theirs->shared_loads},
        {"atomics", ours->atomics, theirs->atomics},
        {"barriers", ours->barriers, theirs->barriers},
        {"branches", ours->branches, theirs->branches},
        {"integer", ours->integer, theirs->integer},
    };
    size_t most = 0;
    for (size_t i = 1; i < COUNT_OF(kinds); i++)
        if (llabs(kinds[i].now - kinds[i].before) > llabs(kinds[most].now - kinds[most].before))
            most = i;
    if (kinds[most].now == kinds[most].before)
        return NULL;
    return arena_printf(subject->arena, " (%s: %" PRId64 " against %" PRId64 ")", kinds[most].name,
                        kinds[most].now, kinds[most].before);
}

bool finding_other_code(struct subject *subject) {
    /* In a sweep every trial's code differs, and the table has these figures. */
    enum { MAX_TRIALS = 12 };
    const struct code *ours = subject->result->code, *theirs = other_code(subject);
    if (!theirs || subject->case_size > MAX_TRIALS)
        return false;
    const char *change = largest_change(subject);
    finding_say(subject, "the machine code differs from %s's: %s%s", subject->baseline->variant,
                finding_lengths(subject), change ? change : "");
    if (ours->registers != theirs->registers)
        finding_say(subject, ", %" PRId64 " registers against %" PRId64, ours->registers,
                    theirs->registers);
    if (ours->shared_bytes != theirs->shared_bytes)
        finding_say(subject, ", %" PRId64 " bytes of shared memory against %" PRId64,
                    ours->shared_bytes, theirs->shared_bytes);
    finding_say(subject, ".");
    const struct versus *versus = subject->result->versus;
    if (versus->metric == METRIC_RUN &&
        (versus->verdict == VERDICT_FASTER || versus->verdict == VERDICT_SLOWER))
        finding_say(subject, " These figures do not show why it is %s%s.",
                    verdict_names[versus->verdict],
                    versus->same_launch ? "" : ", and its launch differs too");
    return finding_suggest_diff(subject);
}
