#include "experiment/skeleton.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/unicode.h"

enum { MOST_OTHER_KERNELS = 20 };

/* What the names of one kernel's parameters suggest about its problem. */
struct guess {
    struct arena *arena;
    const struct kernel *kernel;
    struct strings sizes; /* the parameters that look like sizes */
    bool flat;            /* one dimension */
    const char *count;    /* of every buffer */
};

/* Plain where YAML would read it back unchanged, and else in double quotes. */
static const char *scalar(struct arena *arena, const char *text) {
    bool plain = *text && strcasecmp(text, "null") != 0;
    for (const char *at = text; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_./", *at);
    if (plain)
        return text;
    struct text escaped = {.arena = arena};
    for (const char *at = text; *at; at++)
        text_printf(&escaped, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    return arena_printf(arena, "\"%s\"", unicode_printable(arena, text_string(&escaped), false));
}

static const char *name_of(struct arena *arena, const struct kernel *kernel, size_t index) {
    const char *name = kernel->parameters.items[index].name;
    return name && text_is_identifier(name) ? name : arena_printf(arena, "arg%zu", index + 1);
}

static const struct leaf *only_leaf(const struct parameter *parameter) {
    return !parameter->is_aggregate && parameter->leaves.count == 1 ? parameter->leaves.items
                                                                    : NULL;
}

static bool is_integer(const struct leaf *leaf) {
    return leaf && !leaf->object && !leaf->is_pointer && !leaf->is_bool &&
           !scalar_is_float(leaf->type);
}

static bool sounds_like_size(const char *name) {
    static const char *const parts[] = {"size",   "count", "len", "num", "elem", "width",
                                        "height", "row",   "col", "dim", "side", "total"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcasestr(name, parts[i]))
            return true;
    return strlen(name) <= 2 && strchr("nNmMkKwWhH", name[0]);
}

static const char *identifier(struct arena *arena, const char *outer, const char *inner) {
    char *name = arena_printf(arena, "%s_%s", outer, *inner ? inner : "data");
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return name;
}

/* The param or buffer that stands for one leaf of a parameter. */
static const char *leaf_name(struct arena *arena, const struct kernel *kernel, size_t index,
                             const struct leaf *leaf) {
    const char *name = name_of(arena, kernel, index);
    if (only_leaf(&kernel->parameters.items[index]))
        return name;
    return identifier(arena, name, leaf->name);
}

/* Plain parameters before a struct's fields, and failing both, the first integer. */
static struct strings find_sizes(struct arena *arena, const struct kernel *kernel) {
    struct strings plain = {0}, fields = {0}, first = {0};
    for (size_t i = 0; i < kernel->parameters.count; i++)
        FOR_EACH (leaf, kernel->parameters.items[i].leaves) {
            bool is_plain = only_leaf(&kernel->parameters.items[i]);
            const char *name = leaf_name(arena, kernel, i, leaf);
            if (!is_integer(leaf) || scalar_bytes(leaf->type) < 4)
                continue;
            if (sounds_like_size(is_plain ? name : leaf->name))
                LIST_ADD(arena, *(is_plain ? &plain : &fields), name);
            if (is_plain && !first.count)
                LIST_ADD(arena, first, name);
        }
    return plain.count ? plain : fields.count ? fields : first;
}

/* A template's argument that could be a block's size usually is. */
static long flat_block(const struct kernel *kernel) {
    for (const char *at = strchr(kernel->name, '<'); at; at = strchr(at + 1, ',')) {
        long value = strtol(at + 1, NULL, 10);
        if (value >= 64 && value <= 1024 && value % 32 == 0)
            return value;
    }
    return 256;
}

static struct guess make_guess(struct arena *arena, const struct kernel *kernel,
                               struct blob source) {
    struct guess guess = {.arena = arena, .kernel = kernel, .sizes = find_sizes(arena, kernel)};
    /* From the kernel's name to the next kernel is near enough to its body. */
    const char *bare = strrchr(kernel->name, ':') ? strrchr(kernel->name, ':') + 1 : kernel->name;
    const char *word = arena_copy(arena, bare, strcspn(bare, "<")),
               *body = strstr(source.data, word);
    while (body && body[strlen(word) + strspn(body + strlen(word), " \t\r\n")] != '(')
        body = strstr(body + 1, word);
    const char *end = body ? strstr(body, "__global__") : NULL,
               *second = body ? strstr(body, "Idx.y") : NULL;
    guess.flat = !second || (end && second > end);
    const char *first = guess.sizes.count ? guess.sizes.items[0] : guess.flat ? "2**20" : "1024";
    const char *other = guess.sizes.count > 1 ? guess.sizes.items[1] : first;
    guess.count =
        guess.flat && guess.sizes.count < 2 ? first : arena_printf(arena, "%s * %s", first, other);
    return guess;
}

static const char *value_for(const struct guess *guess, const char *name, const struct leaf *leaf) {
    if (strings_contain(guess->sizes, name))
        return guess->flat && guess->sizes.count < 2 ? "2**20" : "1024";
    return leaf->is_bool ? "true" : is_integer(leaf) ? "1" : "2.0";
}

/* The three mappings that a kernel's parameters are spread over. */
struct sections {
    struct text params, buffers, args;
    bool in_order; /* a parameter has no name to bind by */
};

/* A count is of scalars, so a float4 or a struct takes several. */
static const char *buffer_for(const struct guess *guess, const struct leaf *leaf) {
    int64_t size = leaf->type ? (int64_t)scalar_bytes(leaf->type) : 4;
    int64_t each = (leaf->pointee_bytes + size - 1) / size;
    const char *count =
        each > 1 ? arena_printf(guess->arena, "%d * %s", (int)each, guess->count) : guess->count;
    return leaf->type ? count : arena_printf(guess->arena, "{count: %s, type: f32}", count);
}

static void add_line(const struct guess *guess, struct text *section, const char *name,
                     const char *value, const char *comment) {
    struct arena *arena = guess->arena;
    text_printf(section, "  %-30s # %s\n", arena_printf(arena, "%s: %s", name, value),
                unicode_printable(arena, comment, false));
}

/* A buffer of mixed structs or of pointers, and after it the buffers that those point to. */
static void add_items(const struct guess *guess, struct sections *out, const char *name,
                      const struct leaf *leaf, const char *comment) {
    struct arena *arena = guess->arena;
    struct strings fills = {0};
    bool holds_pointers = !*leaf->fields.items[0].name;
    FOR_EACH (field, leaf->fields)
        if (field->is_pointer)
            strings_printf(arena, &fills, "%s: %s + i",
                           holds_pointers ? "pointers" : scalar(arena, field->name),
                           identifier(arena, name, field->name));
    const char *fill = text_join(arena, fills, ", ");
    add_line(guess, &out->buffers, name,
             !fills.count ? arena_printf(arena, "{items: %s}", guess->count)
                          : arena_printf(arena,
                                         holds_pointers ? "{count: %s, fill: {%s}}"
                                                        : "{items: %s, fill: {fields: {%s}}}",
                                         guess->count, fill),
             comment);
    FOR_EACH (field, leaf->fields)
        if (field->is_pointer)
            add_line(guess, &out->buffers, identifier(arena, name, field->name),
                     buffer_for(guess, field),
                     arena_printf(arena, "what %s points to: the size is a guess", name));
}

/* Returns the argument. */
static const char *add_object(const struct guess *guess, struct sections *out, const char *name,
                              enum object_kind kind) {
    static const char *const forms[] = {[OBJECT_TENSOR_MAP] = "tensor_map",
                                        [OBJECT_TEXTURE] = "texture",
                                        [OBJECT_SURFACE] = "surface"};
    struct arena *arena = guess->arena;
    const char *buffer = identifier(arena, name, "");
    add_line(guess, &out->buffers, buffer, "{count: 1024 * 1024, type: f32}",
             arena_printf(arena, "behind %s: the type and sizes are guesses", name));
    return arena_printf(arena, "{%s: %s, size: [1024, 1024]%s}", forms[kind], buffer,
                        kind == OBJECT_TENSOR_MAP ? ", box: [32, 8]" : "");
}

/* Returns what stands for it under `args`. */
static const char *add_leaf(const struct guess *guess, struct sections *out, const char *name,
                            const struct leaf *leaf, const char *comment) {
    struct arena *arena = guess->arena;
    if (leaf->object)
        return add_object(guess, out, name, leaf->object);
    if (!leaf->type && leaf->fields.count) {
        add_items(guess, out, name, leaf, comment);
        return name;
    }
    const char *value = leaf->is_pointer ? buffer_for(guess, leaf) : value_for(guess, name, leaf);
    text_printf(leaf->is_pointer ? &out->buffers : &out->params, "  %-30s # %s%s\n",
                arena_printf(arena, "%s: %s", name, value),
                unicode_printable(arena, comment, false),
                leaf->is_pointer && !leaf->type ? ": the type is a guess" : "");
    return name;
}

static void add_parameter(const struct guess *guess, struct sections *out, size_t index) {
    struct arena *arena = guess->arena;
    const struct parameter *parameter = &guess->kernel->parameters.items[index];
    const char *name = name_of(arena, guess->kernel, index), *value = NULL;
    const char *spelling = parameter->spelling ? parameter->spelling : "unknown";
    if (only_leaf(parameter)) {
        value = add_leaf(guess, out, name, only_leaf(parameter), spelling);
    } else if (!parameter->spelling && parameter->bytes == TENSOR_MAP_BYTES) {
        value = add_object(guess, out, name, OBJECT_TENSOR_MAP);
    } else {
        struct strings fields = {0};
        FOR_EACH (leaf, parameter->leaves) {
            const char *field = leaf_name(arena, guess->kernel, index, leaf);
            field = add_leaf(guess, out, field, leaf,
                             arena_printf(arena, "%s of %s", leaf->name, spelling));
            strings_printf(arena, &fields, "%s: %s", scalar(arena, leaf->name), field);
        }
        value = arena_printf(arena, fields.count ? "{%s}" : "[%s]", text_join(arena, fields, ", "));
    }
    if (out->in_order)
        text_printf(&out->args, "  - %s\n", value);
    else if (value != name)
        text_printf(&out->args, "  %s: %s\n", name, value);
}

static void add_section(struct text *out, const char *key, const char *comment,
                        const struct text *body) {
    if (body->size)
        text_printf(out, "%-32s # %s\n%s", key, comment, text_string(body));
}

static void add_launch(struct text *out, const struct guess *guess) {
    struct arena *arena = guess->arena;
    struct sections sections = {
        .params = {.arena = arena}, .buffers = {.arena = arena}, .args = {.arena = arena}};
    FOR_EACH (parameter, guess->kernel->parameters)
        sections.in_order |= !parameter->name || !text_is_identifier(parameter->name);
    for (size_t i = 0; i < guess->kernel->parameters.count; i++)
        add_parameter(guess, &sections, i);
    add_section(out, "params:", "a list of values makes cases", &sections.params);
    add_section(out, "buffers:", "counts of scalars, filled with random values", &sections.buffers);
    add_section(out, "args:", "what cannot bind by its name alone", &sections.args);
    const char *first = guess->sizes.count ? guess->sizes.items[0] : "1024";
    if (guess->flat)
        text_printf(out, "block: %ld\n%-32s # rounded up to whole blocks\n",
                    flat_block(guess->kernel),
                    arena_printf(arena, "threads: %s", guess->sizes.count ? first : guess->count));
    else
        text_printf(out, "block: [16, 16]\n%-32s # rounded up to whole blocks\n",
                    arena_printf(arena, "threads: [%s, %s]", first,
                                 guess->sizes.count > 1 ? guess->sizes.items[1] : first));
}

const char *skeleton_yaml(struct arena *arena, const struct build_request *request,
                          const struct signature *signature) {
    const struct kernel *kernel = signature->kernels.items;
    struct text out = {.arena = arena};
    text_printf(&out,
                "# The sizes and the launch shape are guesses: check them against the kernel.\n"
                "source: %s\nkernel: %s\n",
                scalar(arena, request->name),
                scalar(arena, request->kernels.count ? request->kernels.items[0] : kernel->name));
    for (size_t i = 1; i < signature->kernels.count && i <= MOST_OTHER_KERNELS; i++)
        text_printf(&out, "#   or init --kernel %s\n",
                    unicode_printable(
                        arena, text_shell_word(arena, signature->kernels.items[i].name), false));
    text_add(&out, request->include.count ? "include:\n" : "");
    FOR_EACH (folder, request->include)
        text_printf(&out, "  - %s\n", scalar(arena, *folder));
    text_add(&out, request->defines.count ? "defines:\n" : "");
    FOR_EACH (define, request->defines)
        text_printf(&out, "  %s: %s\n", define->name, scalar(arena, define->value));
    struct guess guess = make_guess(arena, kernel, request->source);
    add_launch(&out, &guess);
    struct text symbols = {.arena = arena};
    FOR_EACH (variable, signature->variables)
        if (variable->is_constant && variable->type && variable->name)
            text_printf(&symbols, "#   %s: random\n", scalar(arena, variable->name));
    add_section(&out, "# symbols:", "for __constant__ data that the host would set", &symbols);
    if (memmem(request->source.data, request->source.size, "extern __shared__", 17))
        text_printf(&out, "%-32s # bytes, for an extern __shared__ array\n",
                    "shared: 16 * block_x * block_y");
    text_printf(&out,
                "%-32s # the first is the baseline\n  release:\n  debug: -G\n"
                "  fast-math: --use_fast_math\n",
                "variants:");
    return text_string(&out);
}
