#include "judge/judge.h"

#include <inttypes.h>

#include "gpu/view.h"
#include "model/number.h"

enum { MISMATCHES_SHOWN = 3, LEAST_FOR_A_SPREAD = 16 };

#define SELF struct judgement
LAYOUT(judgement_layout, FIELD_OF(STRUCT, figures, check_figures_layout), FIELD(STRING, overrun),
       FIELD(STRING, weakness));
#undef SELF

/* The comparison of one part of one buffer. */
struct judging {
    struct arena *arena;
    struct support *support;
    const struct buffer *buffer;
    size_t part;
    const struct expected_part *expected;
    bool is_identical; /* the whole buffer, so that there is no need to look */
    struct survey survey;
    struct judgement *judgement;
};

static void note_mismatch(struct judging *judging, uint64_t index, uint64_t got,
                          uint64_t expected) {
    static const char *const prefixes[] = {
        [COMPARE_EACH] = "", [COMPARE_SUM] = "sum of ", [COMPARE_SORTED] = "sorted "};
    struct arena *arena = judging->arena;
    struct mismatch made = view_place(arena, judging->buffer, judging->part, index);
    made.buffer = arena_printf(arena, "%s%s", prefixes[judging->buffer->compare], made.buffer);
    made.got = number_element_text(arena, judging->survey.got.type, got);
    made.expected = number_element_text(arena, judging->survey.expected.type, expected);
    LIST_ADD(arena, judging->judgement->figures.first_mismatches, made);
}

static bool fetch(struct support *support, const struct view *view, uint64_t index,
                  uint64_t *bits) {
    *bits = 0;
    return support_fetch(support, bits, view_address(view, index), scalar_bytes(view->type));
}

static bool list_mismatches(struct judging *judging, struct tally found) {
    struct survey survey = judging->survey;
    while (found.mismatches &&
           judging->judgement->figures.first_mismatches.count < MISMATCHES_SHOWN) {
        uint64_t got, expected;
        if (!fetch(judging->support, &survey.got, found.first, &got) ||
            !fetch(judging->support, &survey.expected, found.first, &expected))
            return false;
        note_mismatch(judging, found.first, got, expected);
        survey.first = found.first + 1;
        if (!support_survey(judging->support, survey, &found))
            return false;
    }
    return true;
}

/* Integer sums wrap as the narrower type does. A NaN among the parts makes the sum one. */
static uint64_t sum_bits(const struct tally *summary, uint64_t count, enum scalar_type as) {
    if (scalar_is_float(as))
        return element_from_double(as, summary->finite == count ? summary->sum : NAN);
    return summary->whole_sum & (UINT64_MAX >> (64 - 8 * scalar_bytes(as)));
}

static bool compare_sums(struct judging *judging, struct tally *found) {
    struct survey *survey = &judging->survey;
    const struct expected_part *expected = judging->expected;
    uint64_t count = view_count(judging->buffer, judging->part);
    struct tally summary;
    if (!reference_summarise(judging->support, survey->got, count, &summary))
        return false;
    enum scalar_type a = survey->got.type, b = survey->expected.type;
    enum scalar_type as = scalar_is_float(a) || scalar_is_float(b) ? SCALAR_F64
                          : scalar_bytes(a) < scalar_bytes(b)      ? a
                                                                   : b;
    struct element sums = {.got_bits = sum_bits(&summary, count, as),
                           .expected_bits = sum_bits(&expected->all, survey->end, as),
                           .noise = expected->sum_noise};
    sums.got = element_to_double(as, sums.got_bits);
    sums.expected = element_to_double(as, sums.expected_bits);
    sums.update = sums.expected - expected->sum_before;
    survey->got.type = survey->expected.type = as;
    *found = (struct tally){0};
    if (survey->defined_below == 0 || isfinite(sums.expected))
        tally_element(found, survey, 0, &sums);
    if (found->mismatches)
        note_mismatch(judging, 0, sums.got_bits, sums.expected_bits);
    return true;
}

/* Tries two kernels that are surely wrong: one that does nothing, and one that writes the mean. */
static bool find_weakness(struct judging *judging) {
    const struct tally *written = &judging->expected->written;
    struct support *support = judging->support;
    struct survey idle = judging->survey, constant = judging->survey;
    struct tally of_idle = {.mismatches = 1}, of_constant = {.mismatches = 1};
    if (judging->judgement->weakness || !idle.tolerance.adapts)
        return true;
    idle.got = idle.before;
    if (idle.before.data && !support_survey(support, idle, &of_idle))
        return false;
    constant.only_written = true;
    if (written->finite >= LEAST_FOR_A_SPREAD &&
        !(support_constant(support, written->sum / (double)written->finite, &constant.got) &&
          support_survey(support, constant, &of_constant)))
        return false;
    if (!of_idle.mismatches || !of_constant.mismatches)
        judging->judgement->weakness = arena_printf(
            judging->arena,
            of_idle.mismatches
                ? "spreads less in \"%s\" than the tolerance, so that a constant would pass"
                : "changes \"%s\" by less than the tolerance, so that doing nothing would pass",
            judging->buffer->name);
    return true;
}

static bool compare_elements(struct judging *judging, struct tally *found) {
    struct check_figures *figures = &judging->judgement->figures;
    struct survey *survey = &judging->survey;
    struct bias bias = {.buffer = judging->buffer->name};
    if ((judging->buffer->compare == COMPARE_SORTED &&
         !support_sort(judging->support, survey->got, survey->end)) ||
        !support_survey(judging->support, *survey, found) || !list_mismatches(judging, *found))
        return false;
    if (found->mismatches || !found->different || survey->repeats)
        return true;
    if (!figures->bias && tolerance_find_bias(found, &bias))
        figures->bias = (struct bias *)arena_copy(judging->arena, &bias, sizeof bias);
    /* Agreeing to the last places of a wide type owes nothing to the tolerance. */
    return (found->max_ulp <= 2 && survey->tolerance.epsilon < 1e-6) || find_weakness(judging);
}

static bool compare_part(struct judging *judging) {
    struct check_figures *figures = &judging->judgement->figures;
    bool is_sum = judging->buffer->compare == COMPARE_SUM;
    struct tally found = {0};
    if (!judging->is_identical && !(is_sum ? compare_sums : compare_elements)(judging, &found))
        return false;
    enum outcome outcome = found.mismatches  ? OUTCOME_WRONG
                           : found.different ? OUTCOME_CLOSE
                                             : OUTCOME_IDENTICAL;
    figures->outcome = outcome > figures->outcome ? outcome : figures->outcome;
    figures->max_abs = fmax(figures->max_abs, found.max_abs);
    figures->max_rel = fmax(figures->max_rel, found.max_rel);
    figures->max_ulp = fmax(figures->max_ulp, found.max_ulp);
    figures->max_scaled = fmax(figures->max_scaled, found.max_scaled);
    figures->mismatches = fmax(figures->mismatches, 0) + (double)found.mismatches;
    figures->elements = fmax(figures->elements, 0) + (is_sum ? 1 : (double)judging->survey.end);
    return true;
}

/* Why the trial's buffer cannot be held to the reference's, or NULL. */
static const char *why_left_out(struct arena *arena, const struct buffer *own,
                                const struct expectation *expected) {
    const struct buffer *wanted = &expected->buffer;
    if (!own)
        return arena_printf(arena, "it does not %s \"%s\" (for scratch space, set output: false)",
                            wanted->symbol ? "have the variable" : "use", wanted->name);
    /* A counter or scratch space that only one kernel of a module needs looks just like this. */
    if (!expected->is_output && wanted->symbol)
        return arena_printf(arena,
                            "it also changes the variable \"%s\", which the reference leaves "
                            "alone, so that is not compared",
                            own->name);
    if (own->count != wanted->count && own->compare != COMPARE_SUM)
        return arena_printf(arena,
                            "\"%s\" has %" PRId64 " elements, and the reference's %" PRId64
                            " (for partial sums, set compare: sum)",
                            own->name, own->count, wanted->count);
    if (view_parts(own) != expected->parts.count ||
        (own->record.bytes && own->type != wanted->type))
        return arena_printf(arena, "\"%s\" holds other structs than the reference's", own->name);
    return NULL;
}

struct judgement *judge_outputs(struct arena *arena, struct resident *resident,
                                const struct reference *reference, const struct check_rule *rule) {
    struct judgement *judgement = layout_new(arena, &judgement_layout);
    struct strings left_out = {0};
    bool lacks_output = false;
    FOR_EACH (expected, reference->expectations) {
        struct storage *storage = reference_match(resident, &expected->buffer);
        struct buffer own = storage ? *storage->buffer : expected->buffer;
        if ((!expected->is_output && !(storage && storage->change.changed)) ||
            (own.output == OUTPUT_NEVER && own.symbol))
            continue;
        own.record = expected->buffer.record;
        own.compare = expected->buffer.compare;
        const char *reason = why_left_out(arena, storage ? &own : NULL, expected);
        if (reason || !storage) {
            LIST_ADD(arena, left_out, reason);
            lacks_output |= expected->is_output || !own.symbol;
            continue;
        }
        uint64_t digest;
        if (!reference_digest(resident->memory->support, storage, &digest))
            return NULL;
        if (own.compare == COMPARE_SORTED)
            resident_spoil(resident, storage);
        for (size_t at = 0; at < expected->parts.count; at++) {
            const struct expected_part *part = &expected->parts.items[at];
            struct judging judging = {.arena = arena,
                                      .support = resident->memory->support,
                                      .buffer = &own,
                                      .part = at,
                                      .expected = part,
                                      .is_identical = digest == expected->digest &&
                                                      own.type == expected->buffer.type,
                                      .survey = part->survey,
                                      .judgement = judgement};
            judging.survey.got = view_of(&own, at, storage->live);
            judging.survey.repeats = reference->source == resident;
            judging.survey.tolerance = tolerance_of(&part->calibration, judging.survey.got.type,
                                                    part->survey.expected.type, rule,
                                                    reference->kind == REFERENCE_SIGNED_OUTPUTS);
            if (!compare_part(&judging))
                return NULL;
        }
        LIST_ADD(arena, judgement->figures.buffers, own.name);
    }
    if (lacks_output && judgement->figures.outcome != OUTCOME_WRONG)
        judgement->figures.outcome = OUTCOME_UNCHECKED; /* what is missing may be the very result */
    judgement->figures.reason = left_out.count ? text_join(arena, left_out, "; ") : NULL;
    judgement->overrun = resident_overrun(arena, resident);
    return judgement;
}

/* Inputs can be far larger than what a kernel reads of them, so they are covered only at first. */
static bool take_digest(struct arena *arena, const struct monitor *monitor,
                        const struct resident *resident, uint64_t *digest) {
    LIST(struct range) ranges = {0};
    FOR_EACH (storage, resident->storages) {
        const struct region *guarded = storage->buffer->symbol ? NULL : storage->region;
        if (storage->change.changed || monitor->launches < CHECKED_LAUNCHES)
            LIST_ADD(arena, ranges,
                     {.data = guarded ? guarded->live : storage->live,
                      .bytes = guarded ? guarded->extent : buffer_bytes(storage->buffer)});
    }
    return support_digest(resident->memory->support, ranges.items, ranges.count, digest);
}

bool monitor_check(struct arena *arena, struct monitor *monitor, struct resident *resident,
                   struct judgement **judgement) {
    uint64_t digest;
    *judgement = NULL;
    if (!take_digest(arena, monitor, resident, &digest))
        return false;
    if (monitor->launches++ && digest == monitor->digest)
        return true;
    if (!resident_inspect(resident) ||
        !(*judgement = judge_outputs(arena, resident, monitor->reference, &monitor->rule)))
        return false;
    monitor->digest = digest;
    monitor->failed = (*judgement)->overrun || (*judgement)->figures.outcome == OUTCOME_WRONG;
    return true;
}
