#include "gpu/view.h"

static size_t records_in(const struct buffer *buffer) {
    return buffer->record.members.count ? buffer_bytes(buffer) / (size_t)buffer->record.bytes : 0;
}

/* The elements that come after the last whole struct are a part too. */
static uint64_t elements_left(const struct buffer *buffer) {
    size_t bytes = buffer_bytes(buffer) - records_in(buffer) * (size_t)buffer->record.bytes;
    return bytes / scalar_bytes(buffer->type);
}

static const struct member *member_of(const struct buffer *buffer, size_t part) {
    bool is_member = records_in(buffer) && part < buffer->record.members.count;
    return is_member ? &buffer->record.members.items[part] : NULL;
}

size_t view_parts(const struct buffer *buffer) {
    return (records_in(buffer) ? buffer->record.members.count : 0) + (elements_left(buffer) != 0);
}

uint64_t view_count(const struct buffer *buffer, size_t part) {
    const struct member *member = member_of(buffer, part);
    return member ? records_in(buffer) * (uint64_t)member->count : elements_left(buffer);
}

struct view view_of(const struct buffer *buffer, size_t part, uint64_t data) {
    const struct member *member = member_of(buffer, part);
    uint64_t skipped = (uint64_t)buffer->count - elements_left(buffer);
    if (!data)
        return (struct view){0};
    if (!member)
        return (struct view){.data = data + skipped * scalar_bytes(buffer->type),
                             .type = buffer->type};
    return (struct view){.data = data + (uint64_t)member->offset,
                         .type = member->type,
                         .run = (uint64_t)member->count,
                         .stride = (uint64_t)buffer->record.bytes};
}

struct mismatch view_place(struct arena *arena, const struct buffer *buffer, size_t part,
                           uint64_t index) {
    const struct member *member = member_of(buffer, part);
    int64_t at = (int64_t)index;
    if (!member)
        return (struct mismatch){.buffer = buffer->name,
                                 .index = buffer->count - (int64_t)elements_left(buffer) + at};
    const char *dot = *member->name && *member->name != '[' ? "." : "";
    const char *place = arena_printf(arena, "%s[]%s%s", buffer->name, dot, member->name);
    if (member->count > 1)
        place = arena_printf(arena, "%s[%d]", place, (int)(at % member->count));
    return (struct mismatch){.buffer = place, .index = at / member->count};
}
