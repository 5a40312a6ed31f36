#include "capture/draft_text.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "inspect/names.h"
#include "yaml/yaml.h"

static const char *data_path(struct arena *arena, const char *name) {
    return arena_printf(arena, CAPTURE_DATA_FOLDER "/%s" SNAPSHOT_DATA, name);
}

static void add_about(struct text *out, const struct draft *draft,
                      const struct provenance *provenance) {
    struct arena *arena = out->arena;
    const struct saved_launch *saved = draft->saved;
    struct text about = {.arena = arena};
    text_printf(&about, "Launch %" PRId64 " of %s in %s.", saved->launch,
                names_source(arena, saved->symbol), provenance->command);
    bool is_managed = false;
    FOR_EACH (memory, draft->memory)
        is_managed |= memory->name && memory->saved->is_managed;
    if (is_managed)
        text_add(&about, " Managed memory is on the GPU here, so its migration is not timed.");
    if (saved->left_out.count)
        text_printf(&about, " The program also set %s, which is left out here.",
                    text_join(arena, saved->left_out, " and "));
    if (draft->approach.expects_nothing)
        text_add(&about, " Its outputs differ from launch to launch, so they are not held to the "
                         "program's.");
    text_printf(out, "version: 1\nname: %s\nabout: %s\n", yaml_quote(arena, provenance->title),
                yaml_quote(arena, text_string(&about)));
}

static void add_buffer(struct text *out, const struct draft *draft,
                       const struct draft_memory *memory) {
    const struct saved_memory *saved = memory->saved;
    text_printf(out, "  %s: {type: %s, count: %" PRId64 ", fill: {file: %s}%s", memory->name,
                scalar_names[memory->type], saved->bytes / (int64_t)scalar_bytes(memory->type),
                data_path(out->arena, saved->before), saved->on_host ? ", memory: host" : "");
    if (draft->keeps_addresses && !saved->is_array)
        text_printf(out, ", address: %#" PRIx64, (uint64_t)saved->address);
    text_printf(out, "}%s\n",
                memory->is_guessed                  ? " # the type is a guess"
                : saved->after && !memory->is_typed ? " # compared bit for bit"
                                                    : "");
}

static void add_buffers(struct text *out, const struct draft *draft) {
    const char *heading = draft->keeps_addresses
                              ? "buffers: # arguments or data hold their addresses\n"
                              : "buffers:\n";
    FOR_EACH (memory, draft->memory)
        if (memory->name && !memory->saved->symbol) {
            text_add(out, heading);
            heading = "";
            add_buffer(out, draft, memory);
        }
}

/* A variable that the source lacks belongs to another file's kernels, so only the original has it.
 */
static bool is_for_all(const struct draft *draft, const struct draft_memory *memory) {
    return !memory->saved->symbol || memory->is_in_source || !draft->approach.rebuilds;
}

static void add_symbols(struct text *out, const struct draft *draft, bool for_all) {
    const char *indent = for_all ? "" : "    ", *heading = "symbols:\n";
    FOR_EACH (memory, draft->memory) {
        const struct saved_memory *saved = memory->saved;
        if (!memory->name || !saved->symbol || is_for_all(draft, memory) != for_all)
            continue;
        text_printf(out, "%s%s%s  %s: {type: %s, %s}\n", *heading ? indent : "", heading, indent,
                    yaml_quote(out->arena, memory->name), scalar_names[memory->type],
                    saved->is_unsaved ? "output: true"
                                      : arena_printf(out->arena, "fill: {file: %s}",
                                                     data_path(out->arena, saved->before)));
        heading = "";
    }
}

static void add_sizes(struct text *out, const char *key, const int64_t sizes[3]) {
    int count = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
    text_printf(out, "%s: %s", key, count > 1 ? "[" : "");
    for (int axis = 0; axis < count; axis++)
        text_printf(out, "%s%" PRId64, axis ? ", " : "", sizes[axis]);
    text_add(out, count > 1 ? "]\n" : "\n");
}

static void add_launch(struct text *out, const struct draft *draft,
                       const struct provenance *provenance) {
    const struct saved_launch *saved = draft->saved;
    add_sizes(out, "grid", saved->shape.grid);
    add_sizes(out, "block", saved->shape.block);
    if (saved->shape.cluster[0])
        add_sizes(out, "cluster", saved->shape.cluster);
    if (saved->shape.shared)
        text_printf(out, "shared: %" PRId64 "\n", saved->shape.shared);
    if (saved->shape.cooperative)
        text_add(out, "cooperative: true\n");
    if (provenance->recurses || provenance->uses_heap)
        text_add(out, "limits:\n");
    if (provenance->recurses)
        text_printf(out, "  stack: %" PRId64 "\n", saved->stack_bytes);
    if (provenance->uses_heap)
        text_printf(out, "  heap: %" PRId64 "\n", saved->heap_bytes);
    text_add(out, draft->arguments.count ? "args:\n" : "");
    FOR_EACH (argument, draft->arguments)
        text_printf(out, "  - %s%s%s\n", argument->value, argument->comment ? " # " : "",
                    argument->comment ? unicode_printable(out->arena, argument->comment, false)
                                      : "");
}

/* A launch that changed nothing holds only the original to that: any kernel that did nothing would
 * agree with it. */
static void add_expected(struct text *out, const struct draft *draft, bool for_all) {
    const char *indent = for_all ? "" : "    ";
    if (draft->approach.expects_nothing || draft_changes_memory(draft->saved) != for_all)
        return;
    const char *heading = arena_printf(
        out->arena, "%scheck:\n%s  expect: # what the program computed\n", indent, indent);
    FOR_EACH (memory, draft->memory) {
        const struct saved_memory *saved = memory->saved;
        if (!memory->name || (for_all && !saved->after))
            continue;
        text_printf(out, "%s%s    %s: %s\n", heading, indent, yaml_quote(out->arena, memory->name),
                    data_path(out->arena, for_all ? saved->after : saved->before));
        heading = "";
    }
}

void draft_text_add_source(struct text *out, const struct rebuild *rebuild, const char *indent) {
    struct arena *arena = out->arena;
    struct strings folders = {0}, defines = {0};
    text_printf(out, "%ssource: %s\n", indent, yaml_quote(arena, rebuild->source));
    FOR_EACH (folder, rebuild->include)
        LIST_ADD(arena, folders, yaml_quote(arena, *folder));
    FOR_EACH (define, rebuild->defines)
        strings_printf(arena, &defines, "%s: %s", define->name, yaml_quote(arena, define->value));
    if (folders.count)
        text_printf(out, "%sinclude: [%s]\n", indent, text_join(arena, folders, ", "));
    if (defines.count)
        text_printf(out, "%sdefines: {%s}\n", indent, text_join(arena, defines, ", "));
}

static void add_variants(struct text *out, const struct draft *draft) {
    text_printf(out,
                "variants:\n  " CAPTURE_ORIGINAL ": # the program's own machine code\n"
                "    module: " CAPTURE_DATA_FOLDER "/%s" SNAPSHOT_MODULE "\n    kernel: %s\n",
                draft->saved->module, yaml_quote(out->arena, draft->saved->symbol));
    add_symbols(out, draft, false);
    add_expected(out, draft, false);
    if (draft->approach.rebuilds)
        text_add(out, "  " CAPTURE_REBUILT ":\n");
    if (draft->approach.rebuilds && draft->approach.tries_a_flag)
        text_add(out, "  fast-math: --use_fast_math\n");
}

const char *draft_text(struct arena *arena, const struct draft *draft,
                       const struct provenance *provenance) {
    struct text out = {.arena = arena};
    add_about(&out, draft, provenance);
    if (draft->approach.rebuilds) {
        draft_text_add_source(&out, draft->approach.typed, "");
        text_printf(&out, "kernel: %s\n",
                    yaml_quote(arena, names_source(arena, draft->saved->symbol)));
        if (provenance->arch)
            text_printf(&out, "arch: %s\n", provenance->arch);
    }
    text_add(&out, draft->params.count ? "params:\n" : "");
    FOR_EACH (param, draft->params)
        text_printf(&out, "  %s: %s\n", param->name, param->value);
    add_buffers(&out, draft);
    add_symbols(&out, draft, true);
    add_launch(&out, draft, provenance);
    add_expected(&out, draft, true);
    add_variants(&out, draft);
    return text_string(&out);
}
