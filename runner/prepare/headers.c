#include "prepare/headers.h"

#include <string.h>

#include "base/file.h"
#include "base/hash.h"

struct headers *headers_create(struct arena *arena, const char *folder, struct strings toolkit) {
    struct headers *headers = NEW(arena, struct headers);
    *headers = (struct headers){arena, folder, toolkit, .by_path = {.arena = arena}};
    return headers;
}

const char *headers_resolve(const struct headers *headers, const char *path) {
    while (text_starts(path, "./") && path[2] != '/')
        path += 2;
    return path_join(headers->arena, headers->folder, path);
}

const struct header *headers_get(struct headers *headers, const char *path) {
    struct arena *arena = headers->arena;
    path = headers_resolve(headers, path);
    struct header *header = map_get(&headers->by_path, path);
    if (header)
        return header;
    header = NEW(arena, struct header);
    header->path = path;
    struct error err;
    if (!file_read(arena, path, HEADER_LIMIT_BYTES, &header->content, &err) && file_exists(path) &&
        !file_is_folder(path))
        header->refusal = arena_strdup(arena, err.message);
    map_put(&headers->by_path, path, header);
    LIST_ADD(arena, headers->list, header);
    return header;
}

bool headers_has(struct headers *headers, const char *folder, const char *name) {
    return headers_get(headers, path_join(headers->arena, folder, name))->content.data != NULL;
}

const char *headers_toolkit_name(const struct headers *headers, const char *path) {
    const char *name = NULL;
    FOR_EACH (folder, headers->toolkit)
        if (text_starts(path, *folder) && path[strlen(*folder)] == '/')
            name = path + strlen(*folder) + 1;
    return name;
}

void headers_list_dependencies(const struct headers *headers, struct build *build) {
    FOR_EACH (header, headers->list) {
        struct blob content = (*header)->content;
        LIST_ADD(headers->arena, build->dependencies,
                 {(*header)->path, content.data ? hash_hex(headers->arena, content) : NULL});
    }
}

/* A character beyond ASCII becomes \uXXXX, which means the same in C++ wherever it may stand. */
static struct blob from_utf16(struct arena *arena, struct blob bytes) {
    const unsigned char *data = (const unsigned char *)bytes.data;
    size_t high = data[0] == 0xff;
    struct text text = {.arena = arena};
    for (size_t at = 2; at + 1 < bytes.size; at += 2) {
        unsigned unit = (unsigned)data[at + high] << 8 | data[at + !high];
        if (unit < 0x80)
            text_append(&text, &data[at + !high], 1);
        else
            text_printf(&text, "\\u%04x", unit);
    }
    return text_blob(&text);
}

struct blob headers_decode(struct arena *arena, struct blob bytes) {
    if (bytes.size >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0)
        return (struct blob){bytes.data + 3, bytes.size - 3};
    if (bytes.size >= 2 &&
        (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2)))
        return from_utf16(arena, bytes);
    return bytes;
}
