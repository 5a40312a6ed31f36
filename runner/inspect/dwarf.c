#include "inspect/dwarf.h"

#include <stdlib.h>
#include <string.h>

#include "inspect/bytes.h"

enum { MAX_DEPTH = 256, MAX_ATTRIBUTES = 64, OP_PLUS_UCONST = 0x23 };

enum attribute {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_SIZE = 0x0d,
    AT_CONST_VALUE = 0x1c,
    AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007,
};

enum meaning {
    UNKNOWN,
    NUMBER,
    SIGNED,
    ADDRESS,
    BLOCK,
    STRING,
    STRING_REF,
    LOCAL_REF,
    GLOBAL_REF,
    SET
};

/* By DW_FORM code. A width of 0 is LEB128; a block's number is its length. */
static const struct form {
    enum meaning meaning;
    size_t width;
} forms[] = {
    [0x01] = {ADDRESS},      [0x03] = {BLOCK, 2},      [0x04] = {BLOCK, 4},
    [0x05] = {NUMBER, 2},    [0x06] = {NUMBER, 4},     [0x07] = {NUMBER, 8},
    [0x08] = {STRING},       [0x09] = {BLOCK, 0},      [0x0a] = {BLOCK, 1},
    [0x0b] = {NUMBER, 1},    [0x0c] = {NUMBER, 1},     [0x0d] = {SIGNED, 0},
    [0x0f] = {NUMBER, 0},    [0x0e] = {STRING_REF, 4}, [0x10] = {GLOBAL_REF, 4},
    [0x11] = {LOCAL_REF, 1}, [0x12] = {LOCAL_REF, 2},  [0x13] = {LOCAL_REF, 4},
    [0x14] = {LOCAL_REF, 8}, [0x15] = {LOCAL_REF, 0},  [0x17] = {NUMBER, 4},
    [0x18] = {BLOCK, 0},     [0x19] = {SET},
};

struct cursor {
    struct blob bytes;
    uint64_t at;
    bool failed;
};

struct abbreviation {
    uint64_t tag;
    bool has_children;
    uint64_t attributes_at;
};

struct value {
    uint64_t number;
    const char *string;
    struct blob block;
};

/* An entry whose references are still offsets. */
struct pending {
    uint64_t offset, type, origin;
    struct dwarf_entry *entry;
};

struct parser {
    struct arena *arena;
    struct cursor info;
    struct blob abbrev, strings;
    LIST(struct abbreviation) abbreviations; /* by code, less one */
    uint64_t unit_offset, version, address_bytes;
    LIST(struct pending) pending;
};

static struct blob take_bytes(struct cursor *cursor, uint64_t size) {
    struct blob part = bytes_slice(cursor->bytes, cursor->at, size);
    cursor->failed |= !part.data;
    cursor->at += part.size;
    return part;
}

static uint64_t take_number(struct cursor *cursor, size_t width) {
    if (width)
        return bytes_number(take_bytes(cursor, width), 0, width);
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = bytes_number(take_bytes(cursor, 1), 0, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

/* PTX has one table, whose codes count up from 1. */
static bool read_abbreviations(struct parser *parser) {
    struct cursor cursor = {.bytes = parser->abbrev};
    for (uint64_t code; (code = take_number(&cursor, 0));) {
        if (code != parser->abbreviations.count + 1)
            return false;
        struct abbreviation *abbreviation = LIST_PUSH(parser->arena, parser->abbreviations);
        abbreviation->tag = take_number(&cursor, 0);
        abbreviation->has_children = take_number(&cursor, 1);
        abbreviation->attributes_at = cursor.at;
        for (size_t count = 0; take_number(&cursor, 0); count++) {
            take_number(&cursor, 0);
            if (count == MAX_ATTRIBUTES)
                return false;
        }
        take_number(&cursor, 0);
    }
    return true;
}

static struct value read_value(struct parser *parser, uint64_t code) {
    struct form form = code < COUNT_OF(forms) ? forms[code] : (struct form){.meaning = UNKNOWN};
    struct cursor *info = &parser->info;
    struct value value = {0};
    if (form.meaning == ADDRESS || (form.meaning == GLOBAL_REF && parser->version == 2))
        form.width = parser->address_bytes;
    if (form.meaning == UNKNOWN) {
        info->failed = true;
    } else if (form.meaning == STRING) {
        value.string = bytes_string(info->bytes, info->at);
        take_bytes(info, value.string ? strlen(value.string) + 1 : UINT64_MAX);
    } else if (form.meaning == SIGNED) {
        uint64_t start = info->at;
        value.number = take_number(info, 0);
        uint64_t bits = (info->at - start) * 7;
        if (bits > 0 && bits < 64 && value.number >> (bits - 1))
            value.number |= UINT64_MAX << bits;
    } else {
        value.number = form.meaning == SET ? 1 : take_number(info, form.width);
    }
    if (form.meaning == BLOCK)
        value.block = take_bytes(info, value.number);
    if (form.meaning == STRING_REF)
        value.string = bytes_string(parser->strings, value.number);
    if (form.meaning == LOCAL_REF)
        value.number += parser->unit_offset;
    return value;
}

static uint64_t member_offset(struct value value) {
    struct cursor cursor = {.bytes = value.block};
    if (!value.block.data)
        return value.number;
    return take_number(&cursor, 1) == OP_PLUS_UCONST ? take_number(&cursor, 0) : UINT64_MAX;
}

static void read_attributes(struct parser *parser, uint64_t at, struct pending *pending) {
    struct dwarf_entry *entry = pending->entry;
    struct cursor list = {.bytes = parser->abbrev, .at = at};
    for (uint64_t attribute; (attribute = take_number(&list, 0));) {
        struct value value = read_value(parser, take_number(&list, 0));
        switch (attribute) {
        case AT_NAME: entry->name = value.string; break;
        case AT_LINKAGE_NAME:
        case AT_MIPS_LINKAGE_NAME: entry->symbol = value.string; break;
        case AT_BYTE_SIZE: entry->bytes = value.number; break;
        case AT_BIT_SIZE: entry->is_bit_field = true; break;
        case AT_CONST_VALUE: entry->value = (int64_t)value.number; break;
        case AT_UPPER_BOUND: entry->count = value.number + 1; break;
        case AT_COUNT: entry->count = value.number; break;
        case AT_MEMBER_LOCATION: entry->member_offset = member_offset(value); break;
        case AT_DECLARATION: entry->is_declaration = value.number; break;
        case AT_ENCODING: entry->encoding = value.number; break;
        case AT_TYPE: pending->type = value.number; break;
        case AT_ABSTRACT_ORIGIN:
        case AT_SPECIFICATION: pending->origin = value.number; break;
        default: break;
        }
    }
}

static bool read_unit(struct parser *parser) {
    struct cursor *info = &parser->info;
    parser->unit_offset = info->at;
    uint64_t end = parser->unit_offset + 4 + take_number(info, 4);
    parser->version = take_number(info, 2);
    take_number(info, 4);
    parser->address_bytes = take_number(info, 1);
    if (parser->version < 2 || parser->version > 4 || parser->address_bytes > 8)
        return false;
    /* At each depth, where the next entry is to be linked in. */
    const struct dwarf_entry *root, **links[MAX_DEPTH] = {&root};
    size_t depth = 0;
    while (info->at < end && !info->failed) {
        struct pending pending = {.offset = info->at};
        uint64_t code = take_number(info, 0);
        if (code == 0) {
            depth -= depth > 0;
            continue;
        }
        if (code > parser->abbreviations.count || depth + 1 == MAX_DEPTH)
            return false;
        const struct abbreviation *abbreviation = &parser->abbreviations.items[code - 1];
        pending.entry = NEW(parser->arena, struct dwarf_entry);
        pending.entry->tag = abbreviation->tag;
        read_attributes(parser, abbreviation->attributes_at, &pending);
        LIST_ADD(parser->arena, parser->pending, pending);
        *links[depth] = pending.entry;
        links[depth] = &pending.entry->next;
        if (abbreviation->has_children)
            links[++depth] = &pending.entry->first_child;
    }
    return !info->failed;
}

static int compare_offset(const void *key, const void *item) {
    uint64_t wanted = *(const uint64_t *)key, offset = ((const struct pending *)item)->offset;
    return (wanted > offset) - (wanted < offset);
}

static const struct dwarf_entry *entry_at(const struct parser *parser, uint64_t offset) {
    const struct pending *found = bsearch(&offset, parser->pending.items, parser->pending.count,
                                          sizeof *found, compare_offset);
    return found ? found->entry : NULL;
}

bool dwarf_read(struct arena *arena, struct blob info, struct blob abbrev, struct blob strings,
                struct dwarf *dwarf, struct error *err) {
    struct parser parser = {
        .arena = arena, .info = {.bytes = info}, .abbrev = abbrev, .strings = strings};
    bool is_sound = read_abbreviations(&parser);
    while (is_sound && parser.info.at < info.size)
        is_sound = read_unit(&parser);
    if (!is_sound)
        return error_input(err, "the compiler's debug information cannot be read, at byte %zu",
                           (size_t)parser.info.at);
    *dwarf = (struct dwarf){0};
    FOR_EACH (pending, parser.pending) {
        pending->entry->type = entry_at(&parser, pending->type);
        LIST_ADD(arena, dwarf->entries, pending->entry);
    }
    /* A definition leaves out what its declaration has already said. */
    FOR_EACH (pending, parser.pending) {
        struct dwarf_entry *entry = pending->entry;
        const struct dwarf_entry *origin = entry_at(&parser, pending->origin);
        if (!origin)
            continue;
        entry->name = entry->name ? entry->name : origin->name;
        entry->symbol = entry->symbol ? entry->symbol : origin->symbol;
        entry->type = entry->type ? entry->type : origin->type;
    }
    return true;
}
