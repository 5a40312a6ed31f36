#include "gpu/outputs.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/number.h"

enum { MISMATCHES_SHOWN = 3 };

static const struct precision {
    double rtol, epsilon, least_ulp;
} precisions[] = {
    [SCALAR_UNKNOWN] = {0, 0, 1}, /* integers */
    [SCALAR_F16] = {2e-2, 0x1p-10, 0x1p-24},
    [SCALAR_BF16] = {2e-2, 0x1p-7, 0x1p-133},
    [SCALAR_F32] = {1e-4, 0x1p-23, 0x1p-149},
    [SCALAR_F64] = {1e-9, 0x1p-52, 0x1p-1074},
};

/* Two types can agree only as closely as the coarser allows. */
static const struct precision *coarser(enum scalar_type a, enum scalar_type b) {
    const struct precision *first = &precisions[scalar_is_float(a) ? a : SCALAR_UNKNOWN];
    const struct precision *second = &precisions[scalar_is_float(b) ? b : SCALAR_UNKNOWN];
    return first->epsilon > second->epsilon ? first : second;
}

static bool is_comparable(const struct buffer *buffer) {
    return !buffer->symbol && buffer->output != OUTPUT_NEVER && buffer->compare != COMPARE_OFF;
}

static bool summarise(struct kit *kit, CUdeviceptr data, const struct buffer *buffer,
                      struct tally *summary) {
    struct survey survey = {data, data, buffer->type, buffer->type, .end = (uint64_t)buffer->count};
    return kit_survey(kit, survey, summary);
}

/* Takes a copy where the elements would otherwise be overwritten, or must be sorted. */
static bool expect(struct reference *reference, struct expectation made, bool fleeting) {
    struct kit *kit = reference->memory->kit;
    const struct buffer *buffer = &made.buffer;
    size_t bytes = (buffer_bytes(buffer) + KIT_WORD_BYTES - 1) / KIT_WORD_BYTES * KIT_WORD_BYTES;
    CUdeviceptr original = made.data;
    bool sorted = buffer->compare == COMPARE_SORTED;
    made.owned = (fleeting || sorted) && memory_allocate(reference->memory, bytes, &made.data);
    made.buffer.name = arena_strdup(reference->arena, buffer->name);
    struct expectation *kept = LIST_PUSH(reference->arena, reference->expectations);
    *kept = made;
    if ((fleeting || sorted) && !(made.owned && kit_copy(kit, made.data, original, bytes)))
        return false;
    return (!sorted || kit_sort(kit, made.data, (uint64_t)buffer->count, buffer->type)) &&
           summarise(kit, made.data, buffer, &kept->summary);
}

static struct reference *new_reference(struct memory *memory) {
    struct arena *arena = arena_create();
    struct reference *reference = NEW(arena, struct reference);
    *reference = (struct reference){arena, memory};
    return reference;
}

static struct reference *finished(struct reference *reference, bool ok) {
    if (!ok)
        reference_close(reference);
    return ok ? reference : NULL;
}

/* What a kernel leaves alone, such as all but y[0] in a reduction, says nothing of its output. */
static bool summarise_written(struct kit *kit, const struct region *region,
                              const struct buffer *buffer, struct tally *written) {
    struct survey survey = {region->live + GUARD_BYTES,
                            region->initial + GUARD_BYTES,
                            buffer->type,
                            buffer->type,
                            true,
                            .end = (uint64_t)buffer->count,
                            .least_ulp = 1};
    return kit_survey(kit, survey, written);
}

static const char *why_unusable(const struct reference *reference,
                                const struct resident *resident) {
    bool wrote = false, informative = false;
    FOR_EACH (expected, reference->expectations) {
        if (expected->written.different && !expected->written.finite)
            return arena_printf(reference->arena, "wrote only NaN or infinity to \"%s\"",
                                expected->buffer.name);
        wrote |= expected->written.different != 0;
        informative |= expected->written.different && expected->written.nonzero;
    }
    if (!wrote && resident_changes_variables(resident))
        return "wrote only to __device__ variables, which are not compared";
    return !wrote ? "wrote nothing" : !informative ? "wrote only zeros" : NULL;
}

struct reference *reference_from_trial(struct resident *resident) {
    struct reference *reference = new_reference(resident->memory);
    bool ok = resident_execute(resident);
    for (size_t i = 0; ok && i < resident->launch->buffers.count; i++) {
        const struct buffer *buffer = &resident->launch->buffers.items[i];
        struct region *region = resident->regions[i];
        bool changed = resident->changes[i].changed;
        struct expectation made = {
            *buffer, (changed ? region->live : region->initial) + GUARD_BYTES,
            .is_output = changed || buffer->output == OUTPUT_ALWAYS, .region = region};
        if (!is_comparable(buffer))
            continue;
        ok = !changed || summarise_written(resident->memory->kit, region, buffer, &made.written);
        region->users += ok;
        ok = ok && expect(reference, made, changed);
    }
    reference->unusable = why_unusable(reference, resident);
    return finished(reference, ok);
}

struct reference *reference_from_files(struct memory *memory, struct buffers files,
                                       const struct launch *judged) {
    struct reference *reference = new_reference(memory);
    FOR_EACH (file, files) {
        struct expectation made = {*file, .is_output = true,
                                   .region = memory_acquire(memory, file)};
        FOR_EACH (buffer, judged->buffers)
            if (text_equal(buffer->name, file->name))
                made.buffer.compare = buffer->compare;
        made.data = made.region ? made.region->initial + GUARD_BYTES : 0;
        if (!made.region || !expect(reference, made, false))
            return finished(reference, false);
    }
    return reference;
}

void reference_close(struct reference *reference) {
    if (!reference)
        return;
    FOR_EACH (expectation, reference->expectations) {
        if (expectation->owned)
            reference->memory->kit->gpu->cu.cuMemFree_v2(expectation->data);
        memory_release(expectation->region);
    }
    arena_destroy(reference->arena);
}

/* One buffer's comparison. */
struct judging {
    struct arena *arena;
    struct kit *kit;
    const struct buffer *buffer;
    const struct expectation *expected;
    struct survey survey;
    struct check_figures *check;
};

static void note_mismatch(struct judging *judging, const char *name, uint64_t index, uint64_t got,
                          uint64_t expected) {
    LIST_ADD(judging->arena, judging->check->first_mismatches,
             {name, (int64_t)index,
              number_element_text(judging->arena, judging->survey.got_type, got),
              number_element_text(judging->arena, judging->survey.expected_type, expected)});
}

static bool list_mismatches(struct judging *judging, struct tally found) {
    struct survey survey = judging->survey;
    size_t got_size = scalar_bytes(survey.got_type),
           expected_size = scalar_bytes(survey.expected_type);
    const char *name = judging->buffer->compare == COMPARE_SORTED
                           ? arena_printf(judging->arena, "sorted %s", judging->buffer->name)
                           : judging->buffer->name;
    while (found.mismatches && judging->check->first_mismatches.count < MISMATCHES_SHOWN) {
        uint64_t got = 0, expected = 0;
        if (!kit_fetch(judging->kit, &got, survey.got + found.first * got_size, got_size) ||
            !kit_fetch(judging->kit, &expected, survey.expected + found.first * expected_size,
                       expected_size))
            return false;
        note_mismatch(judging, name, found.first, got, expected);
        survey.first = found.first + 1;
        if (!kit_survey(judging->kit, survey, &found))
            return false;
    }
    return true;
}

/* Integer sums wrap as the narrower type does. A NaN among the parts makes the sum one. */
static uint64_t sum_bits(const struct tally *summary, const struct buffer *buffer,
                         enum scalar_type as) {
    if (scalar_is_float(as))
        return element_from_double(as,
                                   summary->finite == (uint64_t)buffer->count ? summary->sum : NAN);
    return summary->whole_sum & (UINT64_MAX >> (64 - 8 * scalar_bytes(as)));
}

static bool compare_sums(struct judging *judging, struct tally *found) {
    struct survey *survey = &judging->survey;
    struct tally summary;
    if (!summarise(judging->kit, survey->got, judging->buffer, &summary))
        return false;
    enum scalar_type a = survey->got_type, b = survey->expected_type;
    enum scalar_type as = scalar_is_float(a) || scalar_is_float(b) ? SCALAR_F64
                          : scalar_bytes(a) < scalar_bytes(b)      ? a
                                                                   : b;
    uint64_t got = sum_bits(&summary, judging->buffer, as);
    uint64_t expected = sum_bits(&judging->expected->summary, &judging->expected->buffer, as);
    survey->got_type = survey->expected_type = as;
    *found = (struct tally){0};
    tally_element(found, survey, 0, got, expected);
    if (found->mismatches)
        note_mismatch(judging, arena_printf(judging->arena, "sum of %s", judging->buffer->name), 0,
                      got, expected);
    return true;
}

static bool compare_buffer(struct judging *judging, const struct check_rule *rule,
                           CUdeviceptr data) {
    const struct buffer *buffer = judging->buffer;
    const struct expectation *expected = judging->expected;
    const struct precision *precision = coarser(buffer->type, expected->buffer.type);
    const struct tally *typical =
        expected->written.different ? &expected->written : &expected->summary;
    bool sum = buffer->compare == COMPARE_SUM;
    /* A sum's rounding goes with the size of its parts, which may cancel. */
    double scale = sqrt(typical->squares / (sum ? 1 : fmax(1, (double)typical->finite)));
    /* Integers stay exact beside floating-point buffers, unless `atol` says otherwise. */
    double rtol = isnan(rule->rtol) || precision->epsilon == 0 ? precision->rtol : rule->rtol;
    judging->survey = (struct survey){data,
                                      expected->data,
                                      buffer->type,
                                      expected->buffer.type,
                                      false,
                                      0,
                                      (uint64_t)buffer->count,
                                      rtol,
                                      !isnan(rule->atol) ? rule->atol
                                      : isfinite(scale)  ? rtol * scale
                                                         : 0,
                                      scale,
                                      precision->epsilon,
                                      precision->least_ulp};
    struct tally found;
    if (buffer->compare == COMPARE_SORTED &&
        !kit_sort(judging->kit, data, judging->survey.end, buffer->type))
        return false;
    if (sum ? !compare_sums(judging, &found)
            : !kit_survey(judging->kit, judging->survey, &found) ||
                  !list_mismatches(judging, found))
        return false;
    struct check_figures *check = judging->check;
    enum outcome outcome = found.mismatches  ? OUTCOME_WRONG
                           : found.different ? OUTCOME_CLOSE
                                             : OUTCOME_IDENTICAL;
    bool first = !check->buffers.count;
    check->outcome = outcome > check->outcome ? outcome : check->outcome;
    check->max_abs = fmax(check->max_abs, found.max_abs);
    check->max_rel = fmax(check->max_rel, found.max_rel);
    check->max_ulp = fmax(check->max_ulp, found.max_ulp);
    check->max_scaled = fmax(check->max_scaled, found.max_scaled);
    check->mismatches = (first ? 0 : check->mismatches) + (double)found.mismatches;
    check->elements = (first ? 0 : check->elements) + (sum ? 1 : (double)buffer->count);
    LIST_ADD(judging->arena, check->buffers, buffer->name);
    return true;
}

bool outputs_compare(struct arena *arena, struct resident *resident, const struct check_rule *rule,
                     const struct reference *reference, struct check_figures *check) {
    const struct buffers *buffers = &resident->launch->buffers;
    struct strings left_out = {0};
    FOR_EACH (expected, reference->expectations) {
        size_t i = 0;
        while (i < buffers->count && (buffers->items[i].symbol ||
                                      !text_equal(buffers->items[i].name, expected->buffer.name)))
            i++;
        const struct buffer *buffer = i < buffers->count ? &buffers->items[i] : NULL;
        if (!expected->is_output && !(buffer && resident->changes[i].changed))
            continue;
        if (!buffer) {
            LIST_ADD(arena, left_out,
                     arena_printf(arena,
                                  "it does not use \"%s\" (for scratch space, set output: false)",
                                  expected->buffer.name));
        } else if (buffer->count != expected->buffer.count && buffer->compare != COMPARE_SUM) {
            LIST_ADD(arena, left_out,
                     arena_printf(arena,
                                  "\"%s\" has %" PRId64 " elements, and the reference's %" PRId64
                                  " (for partial sums, set compare: sum)",
                                  buffer->name, buffer->count, expected->buffer.count));
        } else {
            resident->regions[i]->dirty |= buffer->compare == COMPARE_SORTED;
            struct judging judging = {arena, reference->memory->kit, buffer, expected,
                                      .check = check};
            if (!compare_buffer(&judging, rule, resident_data(resident, i)))
                return false;
        }
    }
    if (left_out.count && check->outcome != OUTCOME_WRONG)
        check->outcome = OUTCOME_UNCHECKED; /* what is missing may be the very result */
    if (resident_changes_variables(resident))
        LIST_ADD(arena, left_out, "it also writes __device__ variables, which are not compared");
    check->reason = left_out.count ? text_join(arena, left_out, "; ") : NULL;
    return true;
}

const char *outputs_overrun(struct arena *arena, const struct resident *resident) {
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        const struct buffer *buffer = &resident->launch->buffers.items[i];
        const struct change *change = &resident->changes[i];
        int64_t reach = change->after ? change->after : change->before;
        bool at_least = reach * (int64_t)scalar_bytes(buffer->type) >= GUARD_BYTES;
        if (reach)
            return arena_printf(
                arena, "it wrote %s%" PRId64 " element%s %s of \"%s\", which has %" PRId64,
                at_least    ? "at least "
                : reach > 1 ? "up to "
                            : "",
                reach, units_plural((double)reach),
                change->after ? "past the end" : "before the start", buffer->name, buffer->count);
    }
    return NULL;
}
