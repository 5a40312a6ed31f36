#include "inspect/host_signature.h"

#include <string.h>

#include "inspect/bytes.h"
#include "inspect/host_elf.h"
#include "inspect/names.h"
#include "inspect/types.h"

enum { MAX_DEPTH = 32, POINTER_BYTES = 8, MAX_BYTES = 1 << 20, GNU_PARAMETER_PACK = 0x4108 };
enum { UNIT_LENGTH_BYTES = 4, UNIT_ABBREV_OFFSET = 6 };

struct parameters {
    LIST_FIELDS(struct dwarf_entry);
};

struct host_debug host_signature_open(struct arena *arena, struct blob library) {
    struct host_debug debug = {.library = library};
    struct blob info = host_elf_section(library, ".debug_info");
    struct blob abbrev = host_elf_section(library, ".debug_abbrev");
    struct blob strings = host_elf_section(library, ".debug_str");
    uint64_t at = 0;
    for (size_t count = 0; count < HOST_SIGNATURE_MAX_UNITS; count++) {
        struct blob unit =
            bytes_slice(info, at, UNIT_LENGTH_BYTES + bytes_number(info, at, UNIT_LENGTH_BYTES));
        if (!unit.data)
            break;
        at += unit.size;
        uint64_t start = bytes_number(unit, UNIT_ABBREV_OFFSET, 4);
        struct dwarf dwarf;
        struct error ignored;
        if (start < abbrev.size &&
            dwarf_read(arena, unit, bytes_slice(abbrev, start, abbrev.size - start), strings,
                       &dwarf, &ignored))
            LIST_ADD(arena, debug.units, dwarf);
    }
    return debug;
}

/* The type behind typedefs and qualifiers. Never NULL. */
static const struct dwarf_entry *unqualified(const struct dwarf_entry *type) {
    static const struct dwarf_entry none = {0};
    for (int depth = 0; type && depth < MAX_DEPTH; depth++, type = type->type)
        if (type->tag != DWARF_CONST && type->tag != DWARF_VOLATILE &&
            type->tag != DWARF_RESTRICT && type->tag != DWARF_TYPEDEF)
            return type;
    return &none;
}

/* By name, because each unit has its own entries for a type. */
static bool same_type(const struct dwarf_entry *a, const struct dwarf_entry *b) {
    for (int depth = 0; depth < MAX_DEPTH; depth++, a = a->type, b = b->type) {
        a = unqualified(a);
        b = unqualified(b);
        if (a == b)
            return true;
        if (a->tag != b->tag || !text_equal(a->name, b->name))
            return false;
    }
    return false;
}

static struct parameters parameters_of(struct arena *arena, const struct dwarf_entry *function) {
    struct parameters list = {0};
    for (const struct dwarf_entry *child = function->first_child; child; child = child->next) {
        if (child->tag == DWARF_PARAMETER)
            LIST_ADD(arena, list, *child);
        if (child->tag != GNU_PARAMETER_PACK)
            continue;
        for (const struct dwarf_entry *item = child->first_child; item; item = item->next)
            LIST_ADD(arena, list,
                     {.tag = DWARF_PARAMETER,
                      .name = item->name ? item->name : child->name,
                      .type = item->type});
    }
    return list;
}

static bool same_types(struct parameters a, struct parameters b) {
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = same_type(a.items[i].type, b.items[i].type);
    return same;
}

static bool same_names(struct parameters a, struct parameters b) {
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = text_equal(a.items[i].name, b.items[i].name);
    return same;
}

static bool has_names(struct parameters parameters) {
    FOR_EACH (parameter, parameters)
        if (parameter->name)
            return true;
    return false;
}

static const struct dwarf_entry *function_type(const struct host_debug *debug,
                                               const char *pointer) {
    FOR_EACH (unit, debug->units)
        FOR_EACH (entry, unit->entries)
            if ((*entry)->tag == DWARF_VARIABLE && text_equal((*entry)->name, pointer))
                return unqualified(unqualified((*entry)->type)->type);
    return unqualified(NULL);
}

static bool knows_symbol(const struct host_debug *debug, const char *symbol) {
    FOR_EACH (unit, debug->units)
        FOR_EACH (entry, unit->entries)
            if ((*entry)->tag == DWARF_FUNCTION && text_equal((*entry)->symbol, symbol))
                return true;
    return false;
}

/* GCC records no symbol for a static or extern "C" function. Those go by their last name and their
 * types, and all that match must agree. */
static bool find_definition(struct arena *arena, const struct host_debug *debug, const char *symbol,
                            struct parameters *parameters, struct error *err) {
    bool by_symbol = knows_symbol(debug, symbol), found = false;
    const char *name = names_plain(arena, names_source(arena, symbol));
    /* The name of a template's instance may start with its return type. */
    name = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    FOR_EACH (unit, debug->units)
        FOR_EACH (item, unit->entries) {
            const struct dwarf_entry *entry = *item;
            if (entry->tag != DWARF_FUNCTION || entry->is_declaration || !entry->name)
                continue;
            if (by_symbol ? !text_equal(entry->symbol, symbol)
                          : entry->symbol || !text_equal(names_plain(arena, entry->name), name))
                continue;
            struct parameters own = parameters_of(arena, entry);
            if (!has_names(own) || !same_types(own, *parameters))
                continue;
            if (found && !same_names(own, *parameters))
                return error_input(err,
                                   "two static functions called %s take the same types under "
                                   "different names; rename one, or remove `static`",
                                   name);
            *parameters = found ? *parameters : own;
            found = true;
        }
    return true;
}

static void describe(struct arena *arena, struct parameters entries, struct kernel *kernel) {
    for (size_t i = 0; i < entries.count; i++) {
        struct dwarf_entry *entry = &entries.items[i];
        const struct dwarf_entry *type = unqualified(entry->type);
        if (type->tag == DWARF_REFERENCE || type->tag == DWARF_RVALUE_REFERENCE) {
            entry->type = type->type;
            type = unqualified(entry->type);
        }
        entry->next = i + 1 < entries.count ? entry + 1 : NULL;
        uint64_t bytes = type->tag == DWARF_POINTER ? POINTER_BYTES : type->bytes;
        LIST_ADD(arena, kernel->parameters, {.bytes = bytes > MAX_BYTES ? 0 : (int64_t)bytes});
    }
    struct dwarf_entry function = {
        .tag = DWARF_FUNCTION, .symbol = kernel->symbol, .first_child = entries.items};
    struct dwarf dwarf = {0};
    LIST_ADD(arena, dwarf.entries, &function);
    types_describe(arena, &dwarf, &(struct signature){.kernels = {.items = kernel, .count = 1}});
    for (size_t i = 0; i < entries.count; i++) {
        const struct dwarf_entry *type = unqualified(entries.items[i].type);
        if (type->tag == DWARF_POINTER && text_equal(unqualified(type->type)->name, "CUstream_st"))
            kernel->parameters.items[i].spelling = "cudaStream_t";
    }
}

bool host_signature_describe(struct arena *arena, const struct host_debug *debug,
                             const char *pointer, struct kernel *kernel, struct error *err) {
    const struct dwarf_entry *type = function_type(debug, pointer);
    const char *symbol = host_elf_pointee(debug->library, pointer);
    if (type->tag != DWARF_FUNCTION_TYPE || !symbol)
        return error_input(err, "its parameters are not in the library's debug information; "
                                "remove host flags that strip or move that, such as -s and -flto");
    struct parameters parameters = parameters_of(arena, type);
    if (parameters.count > HOST_SIGNATURE_MAX_PARAMETERS)
        return error_input(err, "it has %zu parameters; the limit is %d", parameters.count,
                           HOST_SIGNATURE_MAX_PARAMETERS);
    if (!find_definition(arena, debug, symbol, &parameters, err))
        return false;
    describe(arena, parameters, kernel);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        if (!kernel->parameters.items[i].bytes)
            return error_input(err, "the size of its parameter %zu is unknown, or over 1 MiB",
                               i + 1);
    return true;
}
