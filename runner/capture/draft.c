#include "capture/draft.h"

#include <ctype.h>
#include <inttypes.h>

#include "capture/literals.h"
#include "inspect/bytes.h"
#include "inspect/names.h"

enum { POINTER_BYTES = 8 };

/* One of the launch's parameters. */
struct given {
    struct blob bytes;
    const char *name;
    bool has_name;
    const struct parameter *typed; /* or NULL */
    struct leaves leaves;          /* that spell it out; empty when only its bytes can */
};

/* What the arguments' pointers take an allocation for. */
struct claim {
    bool is_written, is_mixed;
    uint64_t offsets; /* all of them, ORed */
};

struct drafting {
    struct arena *arena;
    struct draft *draft;
    LIST(struct given) parameters;
    struct claim *claims;
    struct strings names;
};

/* The allocation that holds the address; or else the one that ends there. */
static struct draft_memory *holder_of(const struct draft *draft, uint64_t address) {
    struct draft_memory *found = NULL;
    FOR_EACH (memory, draft->memory) {
        uint64_t offset = address - (uint64_t)memory->saved->address;
        if (memory->saved->symbol || memory->saved->is_neighbour || memory->saved->is_array ||
            offset > (uint64_t)memory->saved->bytes)
            continue;
        if (!found || offset < (uint64_t)memory->saved->bytes)
            found = memory;
    }
    return found;
}

static uint64_t bits_of(const struct given *given, const struct leaf *leaf) {
    return bytes_number(given->bytes, (uint64_t)leaf->offset,
                        leaf->is_pointer ? POINTER_BYTES : scalar_bytes(leaf->type));
}

/* Handles are small numbers, so only a type can say that an argument is one. */
static const struct saved_object *object_of(const struct draft *draft, enum object_kind kind,
                                            uint64_t handle) {
    FOR_EACH (object, draft->saved->objects)
        if ((uint64_t)object->handle == handle && object->object.kind == kind)
            return object;
    return NULL;
}

/* What holds its texels; or NULL. */
static struct draft_memory *memory_of(const struct draft *draft,
                                      const struct saved_object *object) {
    if (!object || object->obstacle)
        return NULL;
    FOR_EACH (memory, draft->memory)
        if (memory->saved->is_array && memory->saved->address == object->address)
            return memory;
    return holder_of(draft, (uint64_t)object->address);
}

static bool can_spell(const struct drafting *drafting, const struct leaf *leaf, uint64_t bits) {
    const struct draft *draft = drafting->draft;
    if (leaf->object)
        return memory_of(draft, object_of(draft, leaf->object, bits)) != NULL;
    if (leaf->is_pointer)
        return !bits || holder_of(draft, bits);
    return !(leaf->is_bool && bits > 1) && literals_number(drafting->arena, leaf->type, bits);
}

/* A module without types takes a list of values that are laid out as C would. */
static bool spells_out(const struct drafting *drafting, const struct given *given,
                       struct leaves leaves) {
    enum { MOST_LEAVES = 64 };
    int64_t end = 0, widest = 1;
    FOR_EACH (leaf, leaves) {
        int64_t size = leaf->is_pointer ? POINTER_BYTES : (int64_t)scalar_bytes(leaf->type);
        if (!size || leaf->offset != (end + size - 1) / size * size ||
            !can_spell(drafting, leaf, bits_of(given, leaf)))
            return false;
        end = leaf->offset + size;
        widest = size > widest ? size : widest;
    }
    return leaves.count <= MOST_LEAVES &&
           (end + widest - 1) / widest * widest == (int64_t)given->bytes.size;
}

static struct leaves guess_leaves(const struct drafting *drafting, struct blob bytes) {
    struct leaves leaves = {0};
    if (bytes.size > POINTER_BYTES)
        return leaves;
    uint64_t bits = bytes_number(bytes, 0, bytes.size);
    bool is_pointer = bytes.size == POINTER_BYTES && holder_of(drafting->draft, bits);
    LIST_ADD(drafting->arena, leaves,
             {.name = "",
              .is_pointer = is_pointer,
              .type = is_pointer ? SCALAR_UNKNOWN : literals_guess_type(bytes.size, bits)});
    return leaves;
}

static void read_parameters(struct drafting *drafting) {
    const struct rebuild *typed = drafting->draft->approach.typed;
    FOR_EACH (saved, drafting->draft->saved->parameters) {
        size_t index = drafting->parameters.count;
        struct given given = {.bytes = saved->bytes,
                              .typed = typed ? &typed->kernel->parameters.items[index] : NULL};
        given.has_name = given.typed && given.typed->name && text_is_identifier(given.typed->name);
        given.name =
            given.has_name ? given.typed->name : arena_printf(drafting->arena, "arg%zu", index + 1);
        struct leaves leaves =
            given.typed ? given.typed->leaves : guess_leaves(drafting, given.bytes);
        if (spells_out(drafting, &given, leaves))
            given.leaves = leaves;
        LIST_ADD(drafting->arena, drafting->parameters, given);
    }
}

static const char *new_name(struct drafting *drafting, const char *outer, const char *inner) {
    char *name = arena_printf(drafting->arena, "%s%s%s", outer, *inner ? "_" : "", inner);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    while (strings_contain(drafting->names, name))
        name = arena_printf(drafting->arena, "%s_", name);
    LIST_ADD(drafting->arena, drafting->names, name);
    return name;
}

/* An allocation that is carved into arrays of several types has the type of what may be written. */
static void claim_buffer(struct drafting *drafting, const struct given *given,
                         const struct leaf *leaf, struct draft_memory *memory, uint64_t address) {
    struct claim *claim = &drafting->claims[memory - drafting->draft->memory.items];
    claim->offsets |= address - (uint64_t)memory->saved->address;
    if (!memory->name || (!leaf->is_const && !claim->is_written)) {
        memory->type = leaf->type;
        memory->is_typed = leaf->type || leaf->pointee.members.count;
    } else if (!leaf->is_const) {
        claim->is_mixed |= memory->type != leaf->type;
    }
    claim->is_written |= !leaf->is_const;
    memory->name = memory->name ? memory->name : new_name(drafting, given->name, leaf->name);
}

static void claim_texels(struct drafting *drafting, const struct given *given,
                         const struct leaf *leaf, uint64_t handle) {
    struct draft *draft = drafting->draft;
    const struct saved_object *object = object_of(draft, leaf->object, handle);
    struct draft_memory *memory = memory_of(draft, object);
    if (!memory) {
        draft->obstacle = object && object->obstacle
                              ? object->obstacle
                              : "whose memory may have been freed or unmapped";
    } else if (!given->leaves.count) {
        draft->obstacle = "in a struct that cannot be spelled out";
    } else {
        struct leaf texels = {.name = leaf->name,
                              .type = object->object.type,
                              .is_const = leaf->object == OBJECT_TEXTURE};
        claim_buffer(drafting, given, &texels, memory, (uint64_t)object->address);
    }
}

static void claim_for_leaf(struct drafting *drafting, const struct given *given,
                           const struct leaf *leaf) {
    uint64_t bits = bytes_number(given->bytes, (uint64_t)leaf->offset, POINTER_BYTES);
    struct draft_memory *memory = leaf->is_pointer ? holder_of(drafting->draft, bits) : NULL;
    if (memory)
        claim_buffer(drafting, given, leaf, memory, bits);
    else if (bits && (leaf->object == OBJECT_TEXTURE || leaf->object == OBJECT_SURFACE))
        claim_texels(drafting, given, leaf, bits);
}

static bool hides_pointer(const struct draft *draft, const struct given *given) {
    for (size_t at = 0; !given->leaves.count && at < given->bytes.size; at += 4)
        if (holder_of(draft, bytes_number(given->bytes, at, POINTER_BYTES)))
            return true;
    return false;
}

static void find_buffers(struct drafting *drafting) {
    struct draft *draft = drafting->draft;
    FOR_EACH (given, drafting->parameters) {
        struct leaves leaves = given->typed ? given->typed->leaves : given->leaves;
        FOR_EACH (leaf, leaves)
            claim_for_leaf(drafting, given, leaf);
        draft->keeps_addresses |= hides_pointer(draft, given);
    }
    FOR_EACH (memory, draft->memory)
        draft->keeps_addresses |= memory->name ? memory->saved->holds_pointers
                                               : memory->saved->after && !memory->saved->is_array;
    size_t unnamed = 0;
    FOR_EACH (memory, draft->memory)
        if (draft->keeps_addresses && !memory->name && !memory->saved->is_unsaved &&
            !memory->saved->is_array &&
            (!memory->saved->is_neighbour || memory->saved->after ||
             draft->approach.keeps_addresses))
            memory->name =
                new_name(drafting, arena_printf(drafting->arena, "memory%zu", ++unnamed), "");
}

static void find_variables(struct drafting *drafting) {
    struct draft *draft = drafting->draft;
    struct strings names = {0};
    FOR_EACH (memory, draft->memory) {
        const struct saved_memory *saved = memory->saved;
        if (!saved->symbol || (saved->is_unsaved && !saved->after))
            continue;
        const char *name = names_source(drafting->arena, saved->symbol);
        memory->name = strings_contain(names, name) ? saved->symbol : name;
        LIST_ADD(drafting->arena, names, name);
        if (draft->approach.typed)
            FOR_EACH (variable, draft->approach.typed->signature->variables)
                if (text_equal(variable->name, memory->name) && variable->bytes == saved->bytes) {
                    memory->is_in_source = true;
                    memory->is_typed = variable->type || variable->record.members.count;
                    memory->type = variable->type;
                }
    }
}

static void settle_type(const struct draft *draft, const struct claim *claim,
                        struct draft_memory *memory) {
    memory->is_typed &= !claim->is_mixed;
    if (!memory->is_typed)
        memory->type = memory->saved->after ? draft->approach.guessed : SCALAR_UNKNOWN;
    if (memory->type &&
        (claim->offsets | (uint64_t)memory->saved->bytes) % scalar_bytes(memory->type)) {
        memory->type = SCALAR_UNKNOWN;
        memory->is_typed = false;
    }
    memory->is_guessed = memory->type && !memory->is_typed;
    memory->type = memory->type ? memory->type : SCALAR_U8;
}

static const char *spell_place(struct arena *arena, const struct draft_memory *memory,
                               uint64_t address) {
    uint64_t offset = (address - (uint64_t)memory->saved->address) / scalar_bytes(memory->type);
    return offset ? arena_printf(arena, "%s + %" PRIu64, memory->name, offset) : memory->name;
}

static const char *spell_pointer(struct drafting *drafting, const struct leaf *leaf,
                                 uint64_t address) {
    struct arena *arena = drafting->arena;
    const struct draft_memory *memory = holder_of(drafting->draft, address);
    if (!memory)
        return "nullptr";
    const char *place = spell_place(arena, memory, address);
    return leaf->type && leaf->type != memory->type
               ? arena_printf(arena, "{%s: %s}", scalar_names[memory->type], place)
               : place;
}

static const char *spell_leaf(struct drafting *drafting, const struct given *given,
                              const struct leaf *leaf) {
    struct arena *arena = drafting->arena;
    if (leaf->object) {
        const struct saved_object *object =
            object_of(drafting->draft, leaf->object, bits_of(given, leaf));
        return literals_object(
            arena, &object->object,
            spell_place(arena, memory_of(drafting->draft, object), (uint64_t)object->address));
    }
    if (leaf->is_pointer)
        return spell_pointer(drafting, leaf, bits_of(given, leaf));
    const char *value = literals_number(arena, leaf->type, bits_of(given, leaf));
    if (given->has_name) {
        struct pair param = {.name = new_name(drafting, given->name, leaf->name), .value = value};
        LIST_ADD(arena, drafting->draft->params, param);
        value = param.name;
    }
    return arena_printf(arena, "{%s: %s}", scalar_names[leaf->type], value);
}

static struct draft_argument spell(struct drafting *drafting, const struct given *given) {
    struct arena *arena = drafting->arena;
    struct strings values = {0};
    FOR_EACH (leaf, given->leaves)
        LIST_ADD(arena, values, spell_leaf(drafting, given, leaf));
    struct draft_argument argument = {
        .value = !values.count       ? literals_hex(arena, given->bytes)
                 : values.count == 1 ? values.items[0]
                                     : arena_printf(arena, "[%s]", text_join(arena, values, ", "))};
    if (given->typed && given->typed->spelling)
        argument.comment = arena_printf(arena, "%s%s%s", given->typed->spelling,
                                        text_ends(given->typed->spelling, "*") ? "" : " ",
                                        given->has_name ? given->name : "");
    return argument;
}

struct draft draft_make(struct arena *arena, const struct saved_launch *saved,
                        struct approach approach) {
    struct draft draft = {
        .saved = saved, .approach = approach, .keeps_addresses = approach.keeps_addresses};
    struct drafting drafting = {.arena = arena,
                                .draft = &draft,
                                .claims = NEW_ARRAY(arena, struct claim, saved->memory.count)};
    FOR_EACH (memory, saved->memory)
        LIST_ADD(arena, draft.memory, {.saved = memory});
    strings_extend(arena, &drafting.names,
                   strings_of((const char *[]){"null", "Null", "NULL", "nullptr", NULL}));
    read_parameters(&drafting);
    find_variables(&drafting);
    FOR_EACH (memory, draft.memory) /* `expect` knows both buffers and symbols by name */
        if (memory->name)
            LIST_ADD(arena, drafting.names, memory->name);
    find_buffers(&drafting);
    FOR_EACH (memory, draft.memory)
        settle_type(&draft, &drafting.claims[memory - draft.memory.items], memory);
    FOR_EACH (given, drafting.parameters)
        LIST_ADD(arena, draft.arguments, spell(&drafting, given));
    return draft;
}

bool draft_changes_memory(const struct saved_launch *saved) {
    FOR_EACH (memory, saved->memory)
        if (memory->after)
            return true;
    return false;
}
