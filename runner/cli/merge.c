#include "analysis/merge.h"

#include "cli/console.h"
#include "cli/outputs.h"

static enum exit_status merge(const struct arguments *arguments) {
    struct arena *arena = arguments->arena;
    struct error err;
    if (!outputs_check(arguments, &err))
        return console_fail(&err);
    LIST(struct merge_input) inputs = {0};
    FOR_EACH (path, arguments->operands) {
        const struct results *shard = outputs_read_results(arguments, *path, &err);
        if (!shard)
            return console_fail(&err);
        LIST_ADD(arena, inputs, {.name = *path, .results = shard});
    }
    const struct results *merged = merge_shards(arena, inputs.items, inputs.count, &err);
    if (!merged || !outputs_write(arguments, merged, NULL, &err))
        return console_fail(&err);
    return outputs_status(merged);
}

const struct command merge_command = {
    .name = "merge",
    .operands = "SHARD.json...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Join the results of run --shard into one document.",
    .about = "It takes every shard of one plan, in any order, and keeps each one's environment.",
    .options = {output_options},
    .run = merge,
};
