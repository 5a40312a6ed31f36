#include "snapshot/record.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "inspect/names.h"

#define SELF struct saved_memory
static LAYOUT(saved_memory_layout, FIELD(STRING, symbol), FIELD(INT, address), FIELD(INT, bytes),
              FIELD(STRING, before), FIELD(STRING, after), FIELD(BOOL, is_unsaved),
              FIELD(BOOL, is_neighbour), FIELD(BOOL, on_host), FIELD(BOOL, is_managed),
              FIELD(BOOL, holds_pointers), FIELD(BOOL, is_array));
#undef SELF

#define SELF struct saved_object
static LAYOUT(saved_object_layout, FIELD(INT, handle), FIELD(RAW, object), FIELD(INT, address),
              FIELD(STRING, obstacle));
#undef SELF

#define SELF struct saved_parameter
static LAYOUT(saved_parameter_layout, FIELD(BLOB, bytes));
#undef SELF

#define SELF struct saved_launch
LAYOUT(saved_launch_layout, FIELD(STRING, symbol), FIELD(STRING, refusal), FIELD(STRING, module),
       FIELD(INT, launch), FIELD(RAW, shape), FIELD_OF(LIST, parameters, saved_parameter_layout),
       FIELD_OF(LIST, memory, saved_memory_layout), FIELD_OF(LIST, objects, saved_object_layout),
       FIELD(INT, registers), FIELD(INT, capability), FIELD(INT, stack_bytes),
       FIELD(INT, heap_bytes), FIELD(BOOL, program_has_textures), FIELD(STRINGS, left_out));
#undef SELF

struct blob record_npy_header(struct arena *arena, const char *descr, int64_t count) {
    enum { START_BYTES = 10 };
    const char start[START_BYTES] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, SNAPSHOT_HEADER_BYTES - START_BYTES, 0};
    struct text header = {.arena = arena};
    text_append(&header, start, sizeof start);
    text_printf(&header, "%-*s\n", SNAPSHOT_HEADER_BYTES - START_BYTES - 1,
                arena_printf(arena,
                             "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ",), }",
                             descr, count));
    return text_blob(&header);
}

bool record_is_wanted(struct arena *arena, struct strings patterns, const char *symbol) {
    const char *name = names_source(arena, symbol);
    const char *spellings[] = {symbol, name, names_plain(arena, name)};
    FOR_EACH (pattern, patterns)
        for (size_t i = 0; i < COUNT_OF(spellings); i++)
            if (text_equal(*pattern, spellings[i]) || fnmatch(*pattern, spellings[i], 0) == 0)
                return true;
    return !patterns.count;
}
