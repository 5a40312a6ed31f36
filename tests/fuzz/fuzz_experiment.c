/* An experiment file, through to bound launches. Text after a NUL is a --set. */
#include <string.h>

#include "bind/bind.h"
#include "bind/contents.h"
#include "plan/selection.h"
#include "plan/trial_key.h"
#include "target.h"

enum { MOST_BOUND = 8, ELEMENTS = 4 };

/* k(int n, float2 a, const float *x, void *y), and `__constant__ float table[4]`. */
static struct signature *made_up_signature(struct arena *arena) {
    static struct leaf leaves[] = {{"", .type = SCALAR_I32},
                                   {"x", 0, .type = SCALAR_F32},
                                   {"y", 4, .type = SCALAR_F32},
                                   {"", .is_pointer = true, .is_const = true, .type = SCALAR_F32},
                                   {"", .is_pointer = true}};
    static struct parameter parameters[] = {{"n", "int", 4, false, {&leaves[0], 1}},
                                            {"a", "float2", 8, true, {&leaves[1], 2}},
                                            {"x", "const float *", 8, false, {&leaves[3], 1}},
                                            {"y", "void *", 8, false, {&leaves[4], 1}}};
    struct signature *signature = NEW(arena, struct signature);
    LIST_ADD(arena, signature->kernels, {"k", "k", {parameters, COUNT_OF(parameters)}});
    LIST_ADD(arena, signature->variables, {"table", "table", 16, true, SCALAR_F32});
    return signature;
}

static void bind_and_fill(struct arena *arena, const struct plan *plan) {
    struct binding *bindings[MOST_BOUND];
    size_t count = 0;
    struct error err = {0};
    for (size_t i = 0; i < plan->size && count < MOST_BOUND; i++) {
        const struct trial *trial = plan_trial(arena, plan, i, &err);
        if (!explained(trial, &err) || !trial->launches)
            continue;
        trial_key(arena, trial);
        struct binding *binding = bindings[count++] = NEW(arena, struct binding);
        *binding = (struct binding){trial, made_up_signature(arena)};
        do
            LIST_ADD(arena, binding->symbols, "k");
        while (binding->symbols.count < trial->request.kernels.count);
    }
    if (!explained(
            bind_trials(arena, bindings, count, count == plan->size, &(struct map){arena}, &err),
            &err))
        return;
    for (size_t i = 0; i < count; i++) {
        launch_hash(arena, &bindings[i]->launch);
        FOR_EACH (buffer, bindings[i]->launch.buffers) {
            uint64_t elements[ELEMENTS];
            int64_t some = buffer->count < ELEMENTS ? buffer->count : ELEMENTS;
            explained(contents_generate(buffer, buffer->count - some, (size_t)some, elements, &err),
                      &err);
        }
    }
}

void fuzz(struct arena *arena, struct blob input) {
    struct strings overrides = {0};
    size_t text_size = strlen(input.data);
    bool is_utf16 = (unsigned char)input.data[0] >= 0xfe;
    if (text_size < input.size && !is_utf16) {
        LIST_ADD(arena, overrides, input.data + text_size + 1);
        input.size = text_size;
    }
    struct error err = {0};
    struct plan_reads reads;
    const struct experiment *experiment = experiment_parse(arena, "e.yaml", input, overrides, &err);
    const struct plan *plan =
        experiment ? plan_expand(arena, experiment, &device_assumed, NULL, &reads, &err) : NULL;
    if (!explained(plan, &err))
        return;
    struct indexes chosen = {0};
    explained(plan_select(arena, plan, &(struct selection){.shard = 1, .shards = 2}, &chosen, &err),
              &err);
    bind_and_fill(arena, plan);
}
