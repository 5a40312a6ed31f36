/* The entries of DWARF debug information (versions 2 to 4), with the attributes that describe
 * parameters and types. */
#pragma once

#include "base/error.h"

enum dwarf_tag {
    DWARF_ARRAY = 0x01,
    DWARF_CLASS = 0x02,
    DWARF_ENUM = 0x04,
    DWARF_PARAMETER = 0x05,
    DWARF_MEMBER = 0x0d,
    DWARF_POINTER = 0x0f,
    DWARF_REFERENCE = 0x10,
    DWARF_STRUCT = 0x13,
    DWARF_FUNCTION_TYPE = 0x15,
    DWARF_TYPEDEF = 0x16,
    DWARF_UNION = 0x17,
    DWARF_INHERITANCE = 0x1c,
    DWARF_SUBRANGE = 0x21,
    DWARF_BASE_TYPE = 0x24,
    DWARF_CONST = 0x26,
    DWARF_FUNCTION = 0x2e,
    DWARF_VARIABLE = 0x34,
    DWARF_VOLATILE = 0x35,
    DWARF_RESTRICT = 0x37,
    DWARF_RVALUE_REFERENCE = 0x42,
};

enum dwarf_encoding {
    DWARF_BOOLEAN = 2,
    DWARF_FLOAT = 4,
    DWARF_SIGNED = 5,
    DWARF_SIGNED_CHAR = 6,
};

/* An attribute that the entry lacks is 0 or NULL. */
struct dwarf_entry {
    uint64_t tag;
    const char *name, *symbol;
    uint64_t bytes, encoding;
    uint64_t count;         /* of a subrange */
    int64_t value;          /* of an enumerator */
    uint64_t member_offset; /* of a member or a base */
    bool is_bit_field, is_declaration;
    const struct dwarf_entry *type, *first_child, *next;
};

struct dwarf {
    LIST(struct dwarf_entry *) entries; /* at every depth, in order */
};

/* Types may refer to each other in circles. */
bool dwarf_read(struct arena *arena, struct blob info, struct blob abbrev, struct blob strings,
                struct dwarf *dwarf, struct error *err);
