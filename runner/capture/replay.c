#include "capture/replay.h"

#include "base/file.h"
#include "base/process.h"

struct proof {
    struct arena *arena;
    struct engine *engine;
    const char *path;
    const struct provenance *provenance;
    struct draft draft;                      /* the last that was tried, and what came of it */
    const struct result *original, *rebuilt; /* NULL when it was not run */
    struct error err;
};

struct engine *replay_engine(void) {
    return engine_create(&(struct engine_options){.require_gpu = true, .stay_warm = true});
}

static const struct result *row_named(const struct results *results, const char *name) {
    if (results)
        FOR_EACH (result, results->results)
            if (text_equal(result->variant, name))
                return result;
    return NULL;
}

static void attempt(struct proof *proof, struct approach approach) {
    static const char *const briefly[] = {"measure.max_time=20ms", "measure.precision=50%", NULL};
    struct arena *arena = proof->arena;
    proof->draft = draft_make(arena, proof->draft.saved, approach);
    const struct experiment *experiment = experiment_parse(
        arena, proof->path, blob_of(draft_text(arena, &proof->draft, proof->provenance)),
        strings_of(briefly), &proof->err);
    const struct results *results =
        experiment ? engine_run(proof->engine, arena, experiment, NULL, &proof->err) : NULL;
    proof->original = row_named(results, CAPTURE_ORIGINAL);
    proof->rebuilt = row_named(results, CAPTURE_REBUILT);
}

static enum agreement agreement_of(const struct result *result) {
    if (!result || !result->check || result->status != STATUS_OK)
        return AGREEMENT_DIFFERS;
    switch (result->check->outcome) {
    case OUTCOME_IDENTICAL: return AGREEMENT_IDENTICAL;
    case OUTCOME_CLOSE: return AGREEMENT_CLOSE;
    case OUTCOME_WRONG: return AGREEMENT_DIFFERS;
    default: return result->check->unrepeatable ? AGREEMENT_UNREPEATABLE : AGREEMENT_UNCHECKED;
    }
}

static bool holds(const struct proof *proof) {
    enum agreement agreement = agreement_of(proof->original);
    return agreement == AGREEMENT_IDENTICAL || agreement == AGREEMENT_CLOSE;
}

static const char *words_of(const struct proof *proof, const struct result *result) {
    if (!result)
        return arena_strdup(proof->arena, proof->err.message);
    return result->message                          ? result->message
           : result->check && result->check->reason ? result->check->reason
                                                    : status_names[result->status];
}

static const char *refusal_of(const struct proof *proof) {
    const struct result *original = proof->original;
    const char *hint = proof->draft.saved->program_has_textures
                           ? ". The program makes textures or surfaces, which are captured only as "
                             "arguments, and with --source"
                           : "";
    if (original && original->check && original->check->mismatches > 0)
        return arena_printf(proof->arena,
                            "run again from the same data, it differs from the program in %.0f of "
                            "%.0f values%s",
                            original->check->mismatches, original->check->elements,
                            *hint ? hint
                                  : ". It may read the clock, or memory to which no pointer leads");
    return arena_printf(proof->arena, "run again from the same data, it failed: %s%s",
                        words_of(proof, original), hint);
}

/* What stops the rebuilt kernel should not cost the original. */
static void settle_rebuilding(struct proof *proof, struct captured_kernel *kernel) {
    struct approach approach = proof->draft.approach;
    if (!approach.rebuilds || (proof->rebuilt && proof->rebuilt->status != STATUS_COMPILE_FAILED &&
                               proof->rebuilt->status != STATUS_SKIPPED))
        return;
    kernel->rebuild_remark = words_of(proof, proof->rebuilt);
    approach.rebuilds = false;
    attempt(proof, approach);
}

/* Atomic additions of floats round otherwise each time. Their type may be unknown, so the types are
 * tried in turn. A pair of floats can pass for a double, but a double not for two floats. */
static bool is_unrepeatable(struct proof *proof, struct approach approach) {
    static const enum scalar_type floats[] = {SCALAR_F32, SCALAR_F64, SCALAR_F16, SCALAR_BF16};
    struct approach alone = approach;
    alone.expects_nothing = true;
    attempt(proof, alone);
    if (agreement_of(proof->original) != AGREEMENT_UNREPEATABLE)
        return false;
    struct proof unchecked = *proof;
    bool lacks_type = false;
    FOR_EACH (memory, proof->draft.memory)
        lacks_type |= memory->saved->after && !memory->is_typed;
    for (size_t i = 0; lacks_type && i < COUNT_OF(floats) && !holds(proof); i++) {
        approach.guessed = floats[i];
        attempt(proof, approach);
    }
    if (!holds(proof))
        *proof = unchecked;
    return true;
}

static bool leaves_out_a_change(const struct draft *draft) {
    FOR_EACH (memory, draft->memory)
        if (memory->saved->after && !memory->name)
            return true;
    return false;
}

static bool has_all_in_place(const struct draft *draft) {
    FOR_EACH (memory, draft->memory)
        if (!memory->name && !memory->saved->is_unsaved && !memory->saved->is_array)
            return false;
    return draft->keeps_addresses;
}

static void conclude(const struct proof *proof, struct captured_kernel *kernel) {
    kernel->original = agreement_of(proof->original);
    if (kernel->original == AGREEMENT_UNCHECKED)
        kernel->remark = words_of(proof, proof->original);
    if (!draft_changes_memory(proof->draft.saved)) {
        kernel->original = AGREEMENT_UNCHECKED;
        kernel->remark = "this launch changed no memory, so there is nothing to check; try another "
                         "with --launch";
    }
    if (!proof->draft.approach.rebuilds)
        return;
    kernel->rebuilt = agreement_of(proof->rebuilt);
    const struct versus *versus = proof->rebuilt ? proof->rebuilt->versus : NULL;
    if (kernel->rebuilt == AGREEMENT_UNCHECKED && versus && versus->same_code &&
        versus->same_launch)
        kernel->rebuilt = AGREEMENT_SAME_CODE;
    if (kernel->rebuilt == AGREEMENT_DIFFERS)
        kernel->rebuild_remark = arena_printf(
            proof->arena, "%s. The program may have been built with other macros or flags",
            words_of(proof, proof->rebuilt));
}

struct draft replay_prove(struct arena *arena, struct engine *engine, const char *folder,
                          struct draft first, const struct provenance *provenance,
                          struct captured_kernel *kernel) {
    struct proof proof = {.arena = arena,
                          .engine = engine,
                          .path = path_join(arena, folder, "the experiment"),
                          .provenance = provenance,
                          .draft = first};
    const char *remark = kernel->rebuild_remark;
    attempt(&proof, first.approach);
    settle_rebuilding(&proof, kernel);
    struct approach at_addresses = proof.draft.approach;
    at_addresses.keeps_addresses = true;
    /* It may write pointers, subtract two, or read backwards from one. */
    if (agreement_of(proof.original) == AGREEMENT_DIFFERS && !has_all_in_place(&proof.draft))
        attempt(&proof, at_addresses);
    if (agreement_of(proof.original) == AGREEMENT_DIFFERS) {
        const char *refusal = refusal_of(&proof);
        bool has_run = proof.original && proof.original->status == STATUS_WRONG;
        if (!has_run || !is_unrepeatable(&proof, at_addresses))
            kernel->refusal = refusal;
    }
    if (!kernel->refusal && leaves_out_a_change(&proof.draft))
        kernel->refusal = "it writes a surface that no argument is known to be; add --source";
    if (process_interrupted()) {
        kernel->refusal = NULL;
        kernel->rebuild_remark = remark;
        kernel->original = AGREEMENT_UNCHECKED;
        kernel->rebuilt = first.approach.rebuilds ? AGREEMENT_UNCHECKED : AGREEMENT_NONE;
        return first;
    }
    if (!kernel->refusal)
        conclude(&proof, kernel);
    return proof.draft;
}
