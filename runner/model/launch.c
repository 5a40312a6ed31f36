#include "model/launch.h"

#include "base/hash.h"

const char *const compare_names[] = {"each", "sum", "sorted", "off", NULL};

/* Stored results hold launch hashes, so the fields of the hashed layouts never change. */

#define SELF struct contents
#define HASHED_CONTENTS                                                                            \
    FIELD(RAW, kind), FIELD(RAW, pattern), FIELD(BLOB, list), FIELD(STRING, expression),           \
        FIELD(STRING, path), FIELD(INT, file_offset), FIELD(RAW, file_type), FIELD(STRING, origin)
static LAYOUT(hashed_contents_layout, HASHED_CONTENTS);
static LAYOUT(contents_layout, HASHED_CONTENTS, FIELD(STRING, file_hash));
#undef SELF

#define SELF struct buffer
#define HASHED_BUFFER(of_contents)                                                                 \
    FIELD(STRING, name), FIELD(STRING, symbol), FIELD(RAW, type), FIELD(INT, count),               \
        FIELD_OF(STRUCT, contents, of_contents), FIELD(RAW, output), FIELD(RAW, compare)
static LAYOUT(hashed_buffer_layout, HASHED_BUFFER(hashed_contents_layout));
LAYOUT(buffer_layout, HASHED_BUFFER(contents_layout), FIELD_OF(STRUCT, record, record_layout),
       FIELD(BOOL, has_default_fill));
#undef SELF

#define SELF struct pointer
static LAYOUT(pointer_layout, FIELD(INT, at), FIELD(INT, buffer), FIELD(INT, buffer_offset));
#undef SELF

#define SELF struct argument
static LAYOUT(argument_layout, FIELD(BLOB, bytes), FIELD_OF(LIST, pointers, pointer_layout));
#undef SELF

#define SELF struct step
static LAYOUT(step_layout, FIELD(RAW, kind), FIELD(INT, kernel), FIELD(SHAPE, shape.grid),
              FIELD(SHAPE, shape.block), FIELD(INT, shape.shared), FIELD(BOOL, shape.cooperative),
              FIELD_OF(LIST, arguments, argument_layout), FIELD(INT, buffer), FIELD(INT, target),
              FIELD(BOOL, pageable));
#undef SELF

#define SELF struct order_entry
static LAYOUT(order_entry_layout, FIELD(INT, step), FIELD(INT, span), FIELD(INT, times));
#undef SELF

#define SELF struct launch
#define HASHED_LAUNCH(of_buffers)                                                                  \
    FIELD_OF(LIST, buffers, of_buffers), FIELD_OF(LIST, steps, step_layout),                       \
        FIELD_OF(LIST, order, order_entry_layout), FIELD(RAW, mode), FIELD(RAW, cache),            \
        FIELD(BOOL, host_timed)
static LAYOUT(hashed_launch_layout, HASHED_LAUNCH(hashed_buffer_layout));
LAYOUT(launch_layout, HASHED_LAUNCH(buffer_layout), FIELD_OF(LIST, variables, buffer_layout),
       FIELD(BOOL, uses_heap));
#undef SELF

#define SELF struct check_rule
LAYOUT(check_rule_layout, FIELD(NUMBER, rtol), FIELD(NUMBER, atol),
       FIELD_OF(LIST, expected, buffer_layout));
#undef SELF

size_t buffer_bytes(const struct buffer *buffer) {
    return (size_t)buffer->count * scalar_bytes(buffer->type);
}

bool buffer_takes_signed_inputs(const struct buffer *buffer) {
    return buffer->has_default_fill && buffer->contents.pattern.kind == PATTERN_REALS;
}

/* Leaves out where things were written or stored, which two machines or two variants need not agree
 * on. */
static void forget_origin(struct buffer *buffer) {
    buffer->contents.origin = NULL;
    if (buffer->contents.file_hash)
        buffer->contents.path = buffer->contents.file_hash;
}

static const char *packed_hash(struct arena *arena, const struct layout *layout,
                               const void *value) {
    struct text packed = {.arena = arena_create()};
    layout_pack(&packed, layout, value);
    const char *hash = hash_hex(arena, text_blob(&packed));
    arena_destroy(packed.arena);
    return hash;
}

const char *buffer_key(struct arena *arena, const struct buffer *buffer) {
    struct buffer bare = *buffer;
    forget_origin(&bare);
    return packed_hash(arena, &hashed_buffer_layout, &bare);
}

const char *launch_hash(struct arena *arena, const struct launch *launch) {
    struct arena *scratch = arena_create();
    struct launch *bare = layout_copy(scratch, &launch_layout, launch);
    FOR_EACH (buffer, bare->buffers)
        forget_origin(buffer);
    const char *hash = packed_hash(arena, &hashed_launch_layout, bare);
    arena_destroy(scratch);
    return hash;
}

static void expand(struct arena *arena, const struct order_entry *entries, int64_t count,
                   struct indexes *out) {
    for (int64_t at = 0; at < count; at += 1 + entries[at].span) {
        if (!entries[at].span)
            LIST_ADD(arena, *out, (size_t)entries[at].step);
        for (int64_t time = 0; time < entries[at].times; time++)
            expand(arena, entries + at + 1, entries[at].span, out);
    }
}

struct indexes order_expand(struct arena *arena, struct order order) {
    struct indexes steps = {0};
    expand(arena, order.items, (int64_t)order.count, &steps);
    return steps;
}
