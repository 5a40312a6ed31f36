#include "inspect/code_hash.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "inspect/bytes.h"
#include "inspect/names.h"
#include "inspect/sass.h"

enum { BANK_CONSTANTS = 3, BANK_ADDRESSES = 4, ADDRESS_BYTES = 8 };

/* Symbols are described in the order in which they are first referred to, and a reference is to a
 * place in that order. So the description does not depend on where the cubin keeps them. */
struct description {
    struct arena *arena;
    const struct cubin *cubin;
    struct text text;
    LIST(const struct cubin_symbol *) queue;
    size_t *places; /* by symbol; from 1 */
    bool has_constants;
};

static void add_number(struct description *description, uint64_t number) {
    text_append(&description->text, &number, sizeof number);
}

static void add_bytes(struct description *description, struct blob bytes) {
    text_add(&description->text, hash_hex(description->arena, bytes));
}

static void add_reference(struct description *description, const struct cubin_symbol *symbol) {
    assert(symbol);
    size_t *place = &description->places[symbol - description->cubin->symbols.items];
    if (!*place) {
        LIST_ADD(description->arena, description->queue, symbol);
        *place = description->queue.count;
    }
    add_number(description, *place);
}

static void add_relocation(struct description *description,
                           const struct cubin_relocation *relocation, uint64_t place) {
    add_number(description, place);
    add_number(description, relocation->kind);
    add_number(description, relocation->addend);
    add_reference(description, relocation->symbol);
}

static void add_relocations(struct description *description, const struct cubin_section *section,
                            uint64_t offset, uint64_t size) {
    FOR_EACH (relocation, section->relocations)
        if (relocation->offset - offset < size)
            add_relocation(description, relocation, relocation->offset - offset);
}

static void add_section(struct description *description, const struct cubin_section *section) {
    add_bytes(description, section->bytes);
    add_relocations(description, section, 0, section->size);
}

/* Code reaches __constant__ variables by their offsets, which cannot be traced through registers.
 * So code that uses any of them is taken to use them all. */
static void add_constants(struct description *description) {
    const struct cubin_section *section = cubin_section(description->cubin, ".nv.constant3", "");
    add_section(description, section);
    if (description->has_constants)
        return;
    description->has_constants = true;
    FOR_EACH (symbol, description->cubin->symbols) {
        if (symbol->section == section && symbol->is_variable) {
            add_number(description, symbol->offset);
            add_reference(description, symbol);
        }
    }
}

static const struct cubin_relocation *address_slot(const struct cubin_section *addresses,
                                                   uint64_t offset) {
    uint64_t index = offset / ADDRESS_BYTES;
    if (index >= addresses->relocations.count)
        return NULL;
    const struct cubin_relocation *slot = &addresses->relocations.items[index];
    return slot->offset == index * ADDRESS_BYTES ? slot : NULL;
}

/* Bank 4 is a table of addresses for the whole module. An instruction's place in that table depends
 * on other kernels, so it is replaced with what is there. */
static void add_code(struct description *description, const struct cubin_section *section) {
    int arch = description->cubin->arch.number;
    const struct cubin_section *addresses = cubin_section(description->cubin, ".nv.constant4", "");
    struct blob trimmed = sass_trim(section->bytes, arch);
    char *code = arena_copy(description->arena, trimmed.data, trimmed.size);
    bool is_known = sass_is_known(arch), uses_constants = !is_known, uses_any_address = !is_known;
    for (size_t at = 0; is_known && at < trimmed.size; at += SASS_BYTES) {
        struct sass_constant operand;
        if (!sass_constant(code + at, &operand))
            continue;
        uses_constants |= operand.bank == BANK_CONSTANTS ||
                          (operand.bank == 0 && operand.offset == sass_constants_address(arch));
        if (operand.bank != BANK_ADDRESSES)
            continue;
        const struct cubin_relocation *slot = address_slot(addresses, operand.offset);
        if (!slot || operand.is_indexed) {
            uses_any_address = true;
            continue;
        }
        sass_clear_offset(code + at);
        add_number(description, operand.offset - slot->offset);
        add_relocation(description, slot, at);
    }
    add_bytes(description, (struct blob){code, trimmed.size});
    add_relocations(description, section, 0, section->size);
    if (uses_constants)
        add_constants(description);
    if (uses_any_address)
        add_section(description, addresses);
}

static void add_function(struct description *description, const struct cubin_symbol *function) {
    const struct cubin *cubin = description->cubin;
    add_code(description, function->section);
    add_section(description, cubin_section(cubin, ".nv.constant2.", function->name));
    add_section(description, cubin_section(cubin, ".nv.constant2", ""));
    if (!function->is_kernel)
        return;
    add_number(description, function->registers);
    add_number(description, function->stack_bytes);
    add_number(description, cubin_shared_bytes(cubin, function));
    struct blob rest = cubin_section(cubin, ".nv.info.", function->name)->bytes;
    for (struct cubin_attribute attribute; cubin_take_attribute(&rest, &attribute);)
        if (attribute.id == CUBIN_CLUSTER_SHAPE)
            add_bytes(description, attribute.value);
}

static void add_symbol(struct description *description, const struct cubin_symbol *symbol) {
    struct arena *arena = description->arena;
    const struct cubin_section *section = symbol->section;
    if (!section) {
        add_bytes(description, blob_of(symbol->name));
    } else if (section->function == symbol) {
        add_function(description, symbol);
    } else if (section->function) {
        add_number(description, symbol->offset);
        add_reference(description, section->function);
    } else if (symbol->is_variable) {
        /* An experiment fills variables by name, so names count, unless the compiler chose them. */
        if (!strchr(symbol->name, '$'))
            text_add(&description->text, names_plain(arena, names_source(arena, symbol->name)));
        add_number(description, symbol->size);
        add_bytes(description, bytes_slice(section->bytes, symbol->offset, symbol->size));
        add_relocations(description, section, symbol->offset, symbol->size);
    } else {
        add_number(description, symbol->offset);
        add_section(description, section);
    }
}

const char *code_hash(struct arena *arena, const struct cubin *cubin, struct strings kernels) {
    struct description description = {.arena = arena, .cubin = cubin, .text.arena = arena};
    description.places = NEW_ARRAY(arena, size_t, cubin->symbols.count);
    add_number(&description, (uint64_t)cubin->arch.number / 10);
    FOR_EACH (kernel, kernels)
        add_reference(&description, cubin_kernel(cubin, *kernel));
    for (size_t i = 0; i < description.queue.count; i++)
        add_symbol(&description, description.queue.items[i]);
    return hash_hex(arena, text_blob(&description.text));
}
