#include "yaml/yaml.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

static void add_utf8(struct text *out, uint32_t code) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int tails = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)(leads[tails] | code >> 6 * tails)};
    for (int i = 1; i <= tails; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (tails - i) & 0x3f));
    text_append(out, bytes, (size_t)tails + 1);
}

/* `high` is the position of the high byte in each pair. */
static struct blob from_utf16(struct arena *arena, struct blob bytes, size_t high) {
    const unsigned char *data = (const unsigned char *)bytes.data;
    struct text out = {.arena = arena};
    uint32_t lead = 0;
    for (size_t at = 0; at + 1 < bytes.size; at += 2) {
        uint32_t unit = (uint32_t)data[at + high] << 8 | data[at + 1 - high];
        if (lead && (unit & 0xfc00) == 0xdc00)
            add_utf8(&out, 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff)));
        else if ((unit & 0xf800) != 0xd800)
            add_utf8(&out, unit);
        lead = (unit & 0xfc00) == 0xd800 ? unit : 0;
    }
    return text_blob(&out);
}

const char *yaml_decode(struct arena *arena, struct blob bytes) {
    /* Without a mark, the zero byte of an ASCII first character gives UTF-16 away. */
    if (bytes.size >= 2 && (memcmp(bytes.data, "\xff\xfe", 2) == 0 || !bytes.data[1]))
        bytes = from_utf16(arena, bytes, 1);
    else if (bytes.size >= 2 && (memcmp(bytes.data, "\xfe\xff", 2) == 0 || !bytes.data[0]))
        bytes = from_utf16(arena, bytes, 0);
    const char *text = unicode_repair(arena, bytes);
    while (text_starts(text, "\xef\xbb\xbf"))
        text += 3;
    return text;
}
