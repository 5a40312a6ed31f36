#include "inspect/sass.h"

#include "inspect/bytes.h"

enum { SASS_BYTES = 16, OPCODE_NOP = 0x918, OPCODE_BRA = 0x947 };

struct blob sass_trim(struct blob code, int arch_number) {
    if (arch_number < 70)
        return code;
    size_t size = code.size / SASS_BYTES * SASS_BYTES;
    while (size && (bytes_number(code, size - SASS_BYTES, 2) & 0xfff) == OPCODE_NOP)
        size -= SASS_BYTES;
    if (size && (bytes_number(code, size - SASS_BYTES, 2) & 0xfff) == OPCODE_BRA)
        size -= SASS_BYTES;
    return bytes_slice(code, 0, size);
}

int64_t sass_count(struct blob code, int arch_number) {
    /* Before sm_70, every fourth word of 8 bytes schedules the three after it. */
    return (int64_t)(arch_number < 70 ? code.size / 8 - (code.size + 31) / 32
                                      : code.size / SASS_BYTES);
}
