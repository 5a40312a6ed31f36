#include "judge/reference.h"

#include <inttypes.h>

#include "gpu/view.h"

/* An expectation in the making. */
struct draft {
    struct storage *storage;
    struct buffer buffer; /* as it is expected */
    struct buffer own;    /* as the trial has it, in the same parts */
    bool is_output;
    uint64_t digest;
    CUdeviceptr data, before;
    CUdeviceptr unnudged; /* the trial's own output: `data`, unless that is a file's */
    struct expected_part *parts;
};

struct making {
    struct reference *reference;
    struct resident *resident;
    struct support *support;
    struct inputs inputs;
    LIST(struct draft) drafts;
};

size_t reference_most_bytes(const struct buffer *buffer) {
    return 3 * buffer_bytes(buffer) + 2 * (size_t)buffer->count * sizeof(unsigned);
}

struct storage *reference_match(const struct resident *resident, const struct buffer *buffer) {
    FOR_EACH (storage, resident->storages)
        if (!storage->buffer->symbol == !buffer->symbol &&
            text_equal(storage->buffer->name, buffer->name))
            return storage;
    return NULL;
}

bool reference_summarise(struct support *support, struct view view, uint64_t count,
                         struct tally *summary) {
    return support_survey(support, (struct survey){.got = view, .expected = view, .end = count},
                          summary);
}

static bool allocate(struct reference *reference, size_t bytes, CUdeviceptr *block) {
    if (!memory_allocate_private(reference->memory, bytes, block))
        return false;
    LIST_ADD(reference->arena, reference->blocks, *block);
    return true;
}

static bool keep_copy(struct making *making, CUdeviceptr from, const struct buffer *buffer,
                      CUdeviceptr *copy) {
    struct gpu *gpu = making->support->gpu;
    return allocate(making->reference, buffer_bytes(buffer), copy) &&
           CU(gpu, cuMemcpyDtoDAsync_v2, *copy, from, buffer_bytes(buffer), gpu->stream);
}

bool reference_digest(struct support *support, const struct storage *storage, uint64_t *digest) {
    struct range whole = {.data = storage->live, .bytes = buffer_bytes(storage->buffer)};
    return support_digest(support, &whole, 1, digest);
}

static void add_draft(struct making *making, struct storage *storage, const struct buffer *buffer) {
    struct draft draft = {.storage = storage, .buffer = *buffer, .own = *storage->buffer};
    draft.buffer.compare = draft.own.compare;
    if (buffer->type != draft.own.type)
        draft.own.record = (struct record){0};
    draft.buffer.record = draft.own.record;
    draft.parts =
        NEW_ARRAY(making->reference->arena, struct expected_part, view_parts(&draft.buffer));
    LIST_ADD(making->reference->arena, making->drafts, draft);
}

static bool draft_files(struct making *making, struct buffers files) {
    struct reference *reference = making->reference;
    FOR_EACH (file, files) {
        struct region *region = memory_acquire(reference->memory, file);
        if (!region)
            return false;
        LIST_ADD(reference->arena, reference->regions, region);
        add_draft(making, reference_match(making->resident, file),
                  layout_copy(reference->arena, &buffer_layout, file));
        struct draft *draft = &making->drafts.items[making->drafts.count - 1];
        draft->is_output = true;
        draft->data = region->initial + GUARD_BYTES;
        draft->before = file->count == draft->own.count ? draft->storage->initial : 0;
    }
    return true;
}

static void draft_outputs(struct making *making) {
    FOR_EACH (storage, making->resident->storages)
        if (storage->buffer->output != OUTPUT_NEVER && storage->buffer->compare != COMPARE_OFF)
            add_draft(making, storage, storage->buffer);
}

/* Signed inputs may lead a kernel astray that was never meant for them. */
static bool note_overrun(struct making *making, const struct storage *storage) {
    struct change change = {0};
    if (!storage->buffer->symbol &&
        !memory_inspect(making->reference->memory, storage->region, storage->buffer, &change))
        return false;
    if (change.before || change.after)
        making->reference->unusable = "wrote outside a buffer";
    return true;
}

/* Keeps what the trial writes. What it changes depends on its inputs, so digests tell that. */
static bool execute(struct making *making) {
    bool has_files = making->reference->kind == REFERENCE_FILES;
    uint64_t *digests = NEW_ARRAY(making->reference->arena, uint64_t, making->drafts.count),
             after = 0;
    bool ok = resident_load(making->resident, making->inputs);
    for (size_t i = 0; ok && i < making->drafts.count; i++)
        ok = reference_digest(making->support, making->drafts.items[i].storage, &digests[i]);
    ok = ok && resident_launch(making->resident);
    for (size_t i = 0; ok && i < making->drafts.count; i++) {
        struct draft *draft = &making->drafts.items[i];
        const struct storage *storage = draft->storage;
        ok = reference_digest(making->support, storage, &after);
        draft->is_output |=
            after != digests[i] || draft->own.output == OUTPUT_ALWAYS || storage->change.changed;
        if (draft->is_output)
            ok = ok && keep_copy(making, storage->live, &draft->own, &draft->unnudged);
        if (has_files)
            continue;
        draft->data = draft->is_output ? draft->unnudged : storage->initial;
        draft->before = storage->initial;
        draft->digest = after;
    }
    FOR_EACH (storage, making->resident->storages)
        ok = ok && (!making->inputs.is_signed || note_overrun(making, storage));
    return ok;
}

static bool keep_signed_inputs(struct making *making) {
    bool ok = resident_load(making->resident, making->inputs);
    FOR_EACH (draft, making->drafts)
        if (draft->is_output && buffer_takes_signed_inputs(&draft->own))
            ok = ok && keep_copy(making, draft->storage->live, &draft->own, &draft->before);
    return ok;
}

static bool sort(struct making *making, const struct buffer *buffer, CUdeviceptr data) {
    for (size_t at = 0; buffer->compare == COMPARE_SORTED && at < view_parts(buffer); at++)
        if (!support_sort(making->support, view_of(buffer, at, data), view_count(buffer, at)))
            return false;
    return true;
}

/* What a kernel leaves alone, such as all but y[0] in a reduction, says nothing of its output. */
static bool summarise_part(struct making *making, const struct draft *draft, size_t at) {
    struct expected_part *part = &draft->parts[at];
    struct view data = view_of(&draft->buffer, at, draft->data);
    struct view before = view_of(&draft->own, at, draft->before);
    uint64_t count = view_count(&draft->buffer, at);
    struct survey changes = {
        .got = data, .expected = before, .before = data, .end = count, .only_written = true};
    struct tally earlier = {0};
    bool compares = draft->is_output && before.data, is_sum = draft->own.compare == COMPARE_SUM;
    if (!reference_summarise(making->support, data, count, &part->all) ||
        (compares && !support_survey(making->support, changes, &part->written)) ||
        (compares && is_sum && !reference_summarise(making->support, before, count, &earlier)))
        return false;
    part->sum_before = earlier.sum;
    part->survey = (struct survey){.end = count};
    /* Where signed inputs give no number, or one about to overflow, they are not meant. */
    if (making->inputs.is_signed)
        part->survey.defined_below = data.type == SCALAR_E4M3                              ? 0x1p8
                                     : data.type == SCALAR_F16 || data.type == SCALAR_E5M2 ? 0x1p15
                                     : data.type == SCALAR_F64 ? 0x1p1023
                                                               : 0x1p127;
    part->survey.before = draft->own.compare == COMPARE_SORTED ? (struct view){0} : before;
    return true;
}

static bool summarise(struct making *making, struct draft *draft) {
    size_t parts = view_parts(&draft->buffer);
    for (size_t at = 0; at < parts; at++)
        if (!summarise_part(making, draft, at))
            return false;
    bool is_shared = draft->data != draft->unnudged;
    if (draft->own.compare == COMPARE_SORTED &&
        !((!is_shared || (keep_copy(making, draft->data, &draft->buffer, &draft->data) &&
                          sort(making, &draft->buffer, draft->data))) &&
          (!draft->unnudged || sort(making, &draft->own, draft->unnudged))))
        return false;
    for (size_t at = 0; at < parts; at++)
        draft->parts[at].survey.expected = view_of(&draft->buffer, at, draft->data);
    return true;
}

static bool widen_noise(struct making *making, const struct draft *draft, size_t at) {
    struct expected_part *part = &draft->parts[at];
    struct survey survey = {.got = view_of(&draft->own, at, draft->storage->live),
                            .expected = view_of(&draft->own, at, draft->unnudged),
                            .end = view_count(&draft->own, at)};
    if (draft->own.compare == COMPARE_SUM) {
        struct tally moved, unmoved;
        if (!reference_summarise(making->support, survey.got, survey.end, &moved) ||
            !reference_summarise(making->support, survey.expected, survey.end, &unmoved))
            return false;
        part->sum_noise = fmax(part->sum_noise, fabs(moved.sum - unmoved.sum));
        return true;
    }
    /* Integers are exact, unless the inputs are not the user's. */
    if (!scalar_is_float(survey.got.type) && !making->inputs.is_signed)
        return true;
    size_t bytes = survey.end * sizeof(unsigned);
    if (!part->survey.noise && !(allocate(making->reference, bytes, &part->survey.noise) &&
                                 support_zero(making->support, part->survey.noise, bytes)))
        return false;
    survey.noise = part->survey.noise;
    return support_widen_noise(making->support, survey);
}

static bool measure_noise(struct making *making, uint64_t seed) {
    bool ok = resident_execute(
        making->resident, (struct inputs){.is_signed = making->inputs.is_signed, .nudge = seed});
    FOR_EACH (draft, making->drafts) {
        if (!draft->is_output)
            continue;
        ok = ok && sort(making, &draft->own, draft->storage->live);
        for (size_t at = 0; at < view_parts(&draft->buffer) && at < view_parts(&draft->own); at++)
            ok = ok && widen_noise(making, draft, at);
    }
    return ok;
}

static bool calibrate(struct making *making, const struct draft *draft,
                      struct expected_part *part) {
    bool is_sum = draft->own.compare == COMPARE_SUM;
    bool wrote = part->written.different != 0;
    const struct tally *typical =
        wrote && making->reference->kind != REFERENCE_FILES ? &part->written : &part->all;
    double count = fmax(1, (double)typical->finite);
    struct calibration *calibration = &part->calibration;
    calibration->rms = sqrt(typical->squares / count);
    calibration->sentinel = part->written.largest;
    if (wrote && scalar_is_float(part->survey.expected.type)) {
        struct survey survey = part->survey;
        struct census census;
        survey.got = survey.expected;
        survey.only_written = true;
        survey.tolerance.sentinel = calibration->sentinel;
        if (!support_census(making->support, survey, &census))
            return false;
        tolerance_calibrate(calibration, &census);
    }
    if (is_sum) { /* its rounding goes with the size of its parts, which may cancel */
        calibration->rms *= sqrt(count);
        calibration->scale *= sqrt(count);
        calibration->split = 0;
        calibration->typical_noise = part->sum_noise;
    }
    return true;
}

static const char *why_unusable(const struct reference *reference) {
    bool has_files = reference->kind == REFERENCE_FILES, wrote = false, informative = false;
    FOR_EACH (expected, reference->expectations)
        FOR_EACH (part, expected->parts) {
            const struct tally *seen = has_files ? &part->all : &part->written;
            uint64_t count = has_files ? part->survey.end : seen->different;
            if (count && !seen->finite && !has_files)
                return arena_printf(reference->arena, "wrote only NaN or infinity to \"%s\"",
                                    expected->buffer.name);
            if (2 * seen->nans > count && reference->kind != REFERENCE_SIGNED_OUTPUTS)
                return arena_printf(reference->arena,
                                    "has NaN in %" PRIu64 " of the %" PRIu64 " values of \"%s\"",
                                    seen->nans, count, expected->buffer.name);
            wrote |= count != 0;
            /* Zeros are a result where they replace what the user put there. */
            informative |=
                has_files || seen->nonzero || (count && !expected->buffer.has_default_fill);
        }
    return !wrote ? "wrote nothing" : !informative ? "wrote only zeros" : NULL;
}

static bool make(struct making *making, struct buffers files, int64_t nudges) {
    struct reference *reference = making->reference;
    if (!files.count)
        draft_outputs(making);
    bool ok = draft_files(making, files) && execute(making) &&
              (!making->inputs.is_signed || keep_signed_inputs(making));
    FOR_EACH (draft, making->drafts)
        ok = ok && summarise(making, draft);
    for (int64_t seed = 1; seed <= nudges; seed++)
        ok = ok && measure_noise(making, (uint64_t)seed);
    FOR_EACH (draft, making->drafts) {
        struct expectation made = {
            .buffer = draft->buffer,
            .is_output = draft->is_output,
            .digest = draft->digest,
            .parts = {.items = draft->parts, .count = view_parts(&draft->buffer)}};
        FOR_EACH (part, made.parts)
            ok = ok && calibrate(making, draft, part);
        /* What a trial changes is learnt on its own inputs, where such a buffer is judged. */
        if (draft->is_output || !making->inputs.is_signed)
            LIST_ADD(reference->arena, reference->expectations, made);
    }
    reference->unusable = reference->unusable ? reference->unusable : why_unusable(reference);
    return ok && gpu_wait(making->support->gpu);
}

struct reference *reference_open(struct resident *resident, enum reference_kind kind,
                                 struct buffers files, int64_t nudges) {
    struct arena *arena = arena_create();
    struct reference *reference = NEW(arena, struct reference);
    *reference = (struct reference){.arena = arena,
                                    .memory = resident->memory,
                                    .kind = kind,
                                    .source = kind == REFERENCE_FILES ? NULL : resident};
    struct making making = {.reference = reference,
                            .resident = resident,
                            .support = resident->memory->support,
                            .inputs = {.is_signed = kind == REFERENCE_SIGNED_OUTPUTS}};
    if (make(&making, files, nudges))
        return reference;
    reference_close(reference);
    return NULL;
}

void reference_close(struct reference *reference) {
    if (!reference)
        return;
    FOR_EACH (block, reference->blocks)
        vault_free(&reference->memory->vault, *block);
    FOR_EACH (region, reference->regions)
        memory_release(*region);
    arena_destroy(reference->arena);
}
