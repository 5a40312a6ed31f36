#include "bind/contents.h"

#include <inttypes.h>

#include "base/file.h"
#include "expr/evaluate.h"

struct chunk {
    struct arena *arena;
    const struct buffer *buffer;
    int64_t first;
    size_t count;
    void *out;
    struct error *err;
};

static bool store(const struct chunk *chunk, size_t at, struct number value) {
    const struct buffer *buffer = chunk->buffer;
    uint64_t bits;
    if (!number_to_element(value, buffer->type, &bits))
        return error_input(chunk->err, "element %" PRId64 " is %s, which does not fit %s",
                           chunk->first + (int64_t)at, number_text(chunk->arena, value),
                           scalar_names[buffer->type]);
    element_store(buffer->type, chunk->out, at, bits);
    return true;
}

static bool index_value(void *index, const char *name, struct number *value, struct error *err) {
    (void)name, (void)err;
    *value = number_whole(*(int64_t *)index);
    return true;
}

static bool from_expression(const struct chunk *chunk) {
    const struct expr *expr =
        expr_parse(chunk->arena, chunk->buffer->contents.expression, chunk->err);
    for (size_t at = 0; expr && at < chunk->count; at++) {
        int64_t index = chunk->first + (int64_t)at;
        struct number value;
        if (!expr_evaluate(expr, &(struct expr_names){.lookup = index_value, .context = &index},
                           &value, chunk->err))
            return error_input(chunk->err, "at i = %" PRId64 ": %s", index, chunk->err->message);
        if (!store(chunk, at, value))
            return false;
    }
    return expr != NULL;
}

static bool from_file(const struct chunk *chunk) {
    const struct contents *contents = &chunk->buffer->contents;
    enum scalar_type type = contents->file_type;
    size_t size = scalar_bytes(type);
    void *read =
        type == chunk->buffer->type ? chunk->out : arena_alloc(chunk->arena, chunk->count, size);
    if (!file_read_part(contents->path, contents->file_offset + chunk->first * (int64_t)size, read,
                        chunk->count * size, chunk->err))
        return false;
    for (size_t at = 0; read != chunk->out && at < chunk->count; at++)
        if (!store(chunk, at, number_from_element(type, element_load(type, read, at))))
            return false;
    return true;
}

static bool from_memory(const struct chunk *chunk) {
    const struct contents *contents = &chunk->buffer->contents;
    enum scalar_type type = chunk->buffer->type;
    size_t period = contents->list.size / scalar_bytes(type);
    for (size_t at = 0; at < chunk->count; at++) {
        uint64_t index = (uint64_t)chunk->first + at;
        element_store(type, chunk->out, at,
                      period ? element_load(type, contents->list.data, index % period)
                             : pattern_at(&contents->pattern, index));
    }
    return true;
}

bool contents_of_field(const struct field_fill *field, int64_t first, size_t count, void *out,
                       struct error *err) {
    if (!contents_generate(&field->values, first, count, out, err))
        return false;
    int64_t *offsets = out;
    for (size_t at = 0; field->target_name && at < count; at++) {
        if (offsets[at] < 0 || offsets[at] > field->target_units)
            return error_input(err,
                               "%s: filling \"%s\": at i = %" PRId64 ", %s + %" PRId64
                               " is outside that buffer's %" PRId64 " elements",
                               field->values.contents.origin, field->values.name,
                               first + (int64_t)at, field->target_name, offsets[at],
                               field->target_units);
        offsets[at] *= field->target_unit_bytes;
    }
    return true;
}

/* Makes the whole items that the chunk touches. */
static bool from_fields(const struct chunk *chunk) {
    const struct buffer *buffer = chunk->buffer;
    size_t size = scalar_bytes(buffer->type), stride = (size_t)buffer->item_bytes;
    size_t start = (size_t)chunk->first * size, first = start / stride;
    size_t count = (start + chunk->count * size + stride - 1) / stride - first;
    char *items = arena_alloc(chunk->arena, count, stride);
    char *values = arena_alloc(chunk->arena, count, sizeof(uint64_t));
    FOR_EACH (field, buffer->fields) {
        size_t bytes = scalar_bytes(field->values.type);
        if (!contents_of_field(field, (int64_t)first, count, values, chunk->err))
            return false;
        for (size_t at = 0; at < count; at++)
            memcpy(items + at * stride + field->offset_bytes, values + at * bytes, bytes);
    }
    memcpy(chunk->out, items + start % stride, chunk->count * size);
    return true;
}

bool contents_generate(const struct buffer *buffer, int64_t first, size_t count, void *out,
                       struct error *err) {
    struct chunk chunk = {.arena = arena_create(),
                          .buffer = buffer,
                          .first = first,
                          .count = count,
                          .out = out,
                          .err = err};
    enum contents_kind kind = buffer->contents.kind;
    bool ok = kind == CONTENTS_FIELDS       ? from_fields(&chunk)
              : kind == CONTENTS_EXPRESSION ? from_expression(&chunk)
              : kind == CONTENTS_FILE       ? from_file(&chunk)
                                            : from_memory(&chunk);
    arena_destroy(chunk.arena);
    if (kind == CONTENTS_FIELDS)
        return ok; /* a field's message has its own place */
    return ok || error_input(err, "%s: filling \"%s\": %s", buffer->contents.origin, buffer->name,
                             err->message);
}
