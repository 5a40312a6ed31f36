#include "base/layout.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#define ABSENT SIZE_MAX

#define SELF struct pair
static LAYOUT(pair_layout, FIELD(STRING, name), FIELD(STRING, value));
#undef SELF

static const struct layout string_layout = {
    .size = sizeof(char *),
    .fields = &(const struct field){.kind = FIELD_STRING, .size = sizeof(char *)},
    .count = 1};
static const struct layout double_layout = {
    .size = sizeof(double),
    .fields = &(const struct field){.kind = FIELD_NUMBER, .size = sizeof(double)},
    .count = 1};

const char *pairs_get(struct pairs pairs, const char *name) {
    FOR_EACH (pair, pairs)
        if (text_equal(pair->name, name))
            return pair->value;
    return NULL;
}

const char *pairs_join(struct arena *arena, struct pairs pairs, const char *separator) {
    struct text joined = {.arena = arena};
    FOR_EACH (pair, pairs)
        text_printf(&joined, "%s%s=%s", joined.size ? separator : "", pair->name, pair->value);
    return text_string(&joined);
}

void layout_clear(const struct layout *layout, void *value) {
    static const double unknown[2] = {NAN, NAN};
    memset(value, 0, layout->size);
    for (size_t i = 0; i < layout->count; i++) {
        const struct field *field = &layout->fields[i];
        if (field->kind == FIELD_NUMBER || field->kind == FIELD_INTERVAL)
            memcpy((char *)value + field->offset, unknown, field->size);
        else if (field->kind == FIELD_STRUCT)
            layout_clear(field->detail, (char *)value + field->offset);
    }
}

void *layout_new(struct arena *arena, const struct layout *layout) {
    void *value = arena_alloc(arena, 1, layout->size);
    layout_clear(layout, value);
    return value;
}

/* The layout of a list field's items, or NULL for any other field. */
static const struct layout *item_layout(const struct field *field) {
    switch (field->kind) {
    case FIELD_STRINGS: return &string_layout;
    case FIELD_DOUBLES: return &double_layout;
    case FIELD_PAIRS:
    case FIELD_VALUES: return &pair_layout;
    case FIELD_LIST: return field->detail;
    default: return NULL;
    }
}

static void pack_size(struct text *out, size_t size) {
    text_append(out, &size, sizeof size);
}

static void pack_blob(struct text *out, struct blob blob) {
    pack_size(out, blob.data ? blob.size : ABSENT);
    text_append(out, blob.data, blob.data ? blob.size : 0);
}

static void pack_field(struct text *out, const struct field *field, const void *member) {
    const struct layout *items = item_layout(field);
    const char *pointer;
    if (items) {
        struct any_list list;
        memcpy(&list, member, sizeof list);
        pack_size(out, list.count);
        for (size_t i = 0; i < list.count; i++)
            layout_pack(out, items, list.items + i * items->size);
    } else if (field->kind == FIELD_STRING) {
        memcpy(&pointer, member, sizeof pointer);
        pack_blob(out, blob_of(pointer));
    } else if (field->kind == FIELD_BLOB) {
        pack_blob(out, *(const struct blob *)member);
    } else if (field->kind == FIELD_OBJECT) {
        memcpy(&pointer, member, sizeof pointer);
        pack_size(out, pointer != NULL);
        if (pointer)
            layout_pack(out, field->detail, pointer);
    } else if (field->kind == FIELD_STRUCT) {
        layout_pack(out, field->detail, member);
    } else {
        text_append(out, member, field->size);
    }
}

void layout_pack(struct text *out, const struct layout *layout, const void *value) {
    for (size_t i = 0; i < layout->count; i++)
        pack_field(out, &layout->fields[i], (const char *)value + layout->fields[i].offset);
}

struct reader {
    struct arena *arena;
    struct blob rest;
};

static bool unpack_struct(struct reader *reader, const struct layout *layout, void *value);

static bool take(struct reader *reader, void *out, size_t size) {
    if (size > reader->rest.size)
        return false;
    memcpy(out, reader->rest.data, size);
    reader->rest = (struct blob){reader->rest.data + size, reader->rest.size - size};
    return true;
}

static bool unpack_blob(struct reader *reader, struct blob *blob) {
    size_t size;
    *blob = (struct blob){0};
    if (!take(reader, &size, sizeof size) || (size != ABSENT && size > reader->rest.size))
        return false;
    if (size == ABSENT)
        return true;
    char *data = arena_alloc(reader->arena, size + 1, 1);
    *blob = (struct blob){data, size};
    return take(reader, data, size);
}

static bool unpack_list(struct reader *reader, const struct layout *items, void *member) {
    struct any_list list = {0};
    if (!take(reader, &list.count, sizeof list.count) || list.count > reader->rest.size)
        return false;
    if (list.count)
        list.items = arena_alloc(reader->arena, list.count, items->size);
    memcpy(member, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++)
        if (!unpack_struct(reader, items, list.items + i * items->size))
            return false;
    return true;
}

static bool unpack_object(struct reader *reader, const struct layout *layout, void *member) {
    size_t present;
    if (!take(reader, &present, sizeof present))
        return false;
    void *object = present ? arena_alloc(reader->arena, 1, layout->size) : NULL;
    memcpy(member, &object, sizeof object);
    return !object || unpack_struct(reader, layout, object);
}

static bool unpack_field(struct reader *reader, const struct field *field, void *member) {
    struct blob string;
    if (item_layout(field))
        return unpack_list(reader, item_layout(field), member);
    switch (field->kind) {
    case FIELD_BLOB: return unpack_blob(reader, member);
    case FIELD_OBJECT: return unpack_object(reader, field->detail, member);
    case FIELD_STRUCT: return unpack_struct(reader, field->detail, member);
    case FIELD_STRING:
        return unpack_blob(reader, &string) && memcpy(member, &string.data, sizeof string.data);
    default: return take(reader, member, field->size);
    }
}

static bool unpack_struct(struct reader *reader, const struct layout *layout, void *value) {
    for (size_t i = 0; i < layout->count; i++)
        if (!unpack_field(reader, &layout->fields[i], (char *)value + layout->fields[i].offset))
            return false;
    return true;
}

bool layout_unpack(struct arena *arena, struct blob bytes, const struct layout *layout,
                   void *value) {
    struct reader reader = {.arena = arena, .rest = bytes};
    memset(value, 0, layout->size);
    return unpack_struct(&reader, layout, value) && reader.rest.size == 0;
}

void *layout_copy(struct arena *arena, const struct layout *layout, const void *value) {
    if (!value)
        return NULL;
    struct text packed = {.arena = arena_create()};
    layout_pack(&packed, layout, value);
    void *copy = arena_alloc(arena, 1, layout->size);
    bool unpacked = layout_unpack(arena, text_blob(&packed), layout, copy);
    assert(unpacked);
    arena_destroy(packed.arena);
    return copy;
}
