#include "analysis/mismatch.h"

#include <inttypes.h>
#include <string.h>

const char *mismatch_place(struct arena *arena, const struct mismatch *mismatch) {
    const char *name = mismatch->buffer, *brackets = strstr(name, "[]");
    return arena_printf(arena, "%.*s[%" PRId64 "]%s",
                        (int)(brackets ? (size_t)(brackets - name) : strlen(name)), name,
                        mismatch->index, brackets ? brackets + 2 : "");
}

const char *mismatch_text(struct arena *arena, const struct mismatch *mismatch) {
    return arena_printf(arena, "%s is %s, expected %s", mismatch_place(arena, mismatch),
                        mismatch->got, mismatch->expected);
}
