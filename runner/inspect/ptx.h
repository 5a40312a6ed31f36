/* The outline of a PTX module. Blobs point into the text that was read. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "model/device.h"

/* A parameter or a variable. */
struct ptx_declaration {
    const char *symbol;
    int64_t bytes;
    bool is_constant;
};

struct ptx_function {
    const char *symbol;
    bool is_kernel;
    LIST(struct ptx_declaration) parameters;
    struct blob body; /* between its braces */
};

struct ptx_file {
    int64_t number; /* what .loc calls it */
    const char *path;
};

struct ptx {
    struct arch arch;
    LIST(struct ptx_function) functions; /* those that have a body */
    LIST(struct ptx_declaration) variables;
    LIST(struct ptx_file) files;
    struct blob debug_info, debug_abbrev, debug_str; /* as text, between their braces */
};

bool ptx_read(struct arena *arena, struct blob text, struct ptx *ptx, struct error *err);

/* Takes a word, a quoted string or one other character off `*rest`, passing over space and
 * comments. It is empty at the end. */
struct blob ptx_token(struct blob *rest);
/* The value of a token that is a decimal or hexadecimal number; else 0. */
uint64_t ptx_number(struct blob token);

/* The bytes that a debug section's .b8 to .b64 lines stand for. Its labels are added to `labels`,
 * and any other name counts as 0. */
struct blob ptx_section_bytes(struct arena *arena, struct blob section, struct map *labels);
