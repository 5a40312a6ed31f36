#include "inspect/bytes.h"

#include <assert.h>
#include <string.h>

uint64_t bytes_number(struct blob bytes, uint64_t offset, size_t width) {
    assert(width <= sizeof(uint64_t));
    struct blob part = bytes_slice(bytes, offset, width);
    uint64_t number = 0;
    for (size_t i = part.size; i > 0; i--)
        number = number << 8 | (unsigned char)part.data[i - 1];
    return number;
}

struct blob bytes_slice(struct blob bytes, uint64_t offset, uint64_t size) {
    if (!bytes.data || offset > bytes.size || size > bytes.size - offset)
        return (struct blob){0};
    return (struct blob){bytes.data + offset, size};
}

const char *bytes_string(struct blob bytes, uint64_t offset) {
    if (offset >= bytes.size || !memchr(bytes.data + offset, 0, bytes.size - offset))
        return NULL;
    return bytes.data + offset;
}

bool bytes_equal(struct blob bytes, const char *string) {
    return bytes.size == strlen(string) && bytes_start(bytes, string);
}

bool bytes_start(struct blob bytes, const char *prefix) {
    size_t size = strlen(prefix);
    return size == 0 || (bytes.size >= size && memcmp(bytes.data, prefix, size) == 0);
}

bool bytes_take_line(struct blob *rest, struct blob *line) {
    if (rest->size == 0)
        return false;
    const char *end = memchr(rest->data, '\n', rest->size);
    *line = (struct blob){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = line->size + (end != NULL);
    *rest = (struct blob){rest->data + taken, rest->size - taken};
    if (line->size > 0 && line->data[line->size - 1] == '\r')
        line->size--;
    return true;
}
