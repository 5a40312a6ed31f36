#include "inspect/code_hash.h"

#include <string.h>

#include "base/hash.h"
#include "inspect/bytes.h"
#include "inspect/names.h"
#include "inspect/sass.h"

/* Symbols are described in the order in which they are first referred to, and a reference is to a
 * place in that order. So the description does not depend on where the cubin keeps them. */
struct description {
    struct arena *arena;
    const struct cubin *cubin;
    struct text text;
    LIST(const struct cubin_symbol *) queue;
    size_t *places; /* by symbol; from 1 */
};

static void add_number(struct description *description, uint64_t number) {
    text_append(&description->text, &number, sizeof number);
}

static void add_bytes(struct description *description, struct blob bytes) {
    text_add(&description->text, hash_hex(description->arena, bytes));
}

static void add_reference(struct description *description, const struct cubin_symbol *symbol) {
    size_t *place = &description->places[symbol - description->cubin->symbols.items];
    if (!*place) {
        LIST_ADD(description->arena, description->queue, symbol);
        *place = description->queue.count;
    }
    add_number(description, *place);
}

static void add_relocations(struct description *description, const struct cubin_section *section,
                            uint64_t offset, uint64_t size) {
    FOR_EACH (relocation, section->relocations) {
        if (relocation->offset - offset >= size)
            continue;
        add_number(description, relocation->offset - offset);
        add_number(description, relocation->kind);
        add_number(description, relocation->addend);
        add_reference(description, relocation->symbol);
    }
}

static void add_section(struct description *description, const struct cubin_section *section) {
    add_bytes(description, section->bytes);
    add_relocations(description, section, 0, section->size);
}

static void add_function(struct description *description, const struct cubin_symbol *function) {
    const struct cubin *cubin = description->cubin;
    add_section(description, function->section);
    add_section(description, cubin_section(cubin, ".nv.constant2.", function->name));
    add_section(description, cubin_section(cubin, ".nv.constant3", ""));
    add_section(description, cubin_section(cubin, ".nv.constant4", ""));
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
        add_bytes(description, (struct blob){symbol->name, strlen(symbol->name)});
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
    struct description description = {arena, cubin, {.arena = arena}};
    description.places = NEW_ARRAY(arena, size_t, cubin->symbols.count);
    add_number(&description, (uint64_t)cubin->arch.number / 10);
    FOR_EACH (kernel, kernels)
        add_reference(&description, cubin_kernel(cubin, *kernel));
    for (size_t i = 0; i < description.queue.count; i++)
        add_symbol(&description, description.queue.items[i]);
    return hash_hex(arena, text_blob(&description.text));
}
