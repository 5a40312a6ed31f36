#include "snapshot/shot.h"

#include "base/units.h"
#include "inspect/bytes.h"
#include "inspect/names.h"
#include "snapshot/allocations.h"
#include "snapshot/gate.h"
#include "snapshot/spool.h"
#include "snapshot/textures.h"

enum {
    EARLIER_WORK_PATIENCE_S = 60,
    LAUNCH_PATIENCE_S = 10,
    NEIGHBOURS_IN_ROOM = 16,
    TEXTURES_IN_ROOM = 4
};

/* A CUDA array has no address, so it is read from a copy on the host. */
struct array_copy {
    struct texture texture;
    char *bytes;
};

struct shot {
    struct arena *arena;
    struct target *target;
    struct saved_launch saved;
    CUdevice device;
    struct strings written; /* the files of data that it has added */
    LIST(struct allocation) neighbours;
    LIST(struct array_copy) arrays;
    bool has_seen_pointer; /* in what is being read */
};

void shot_add_attribute(struct asked_launch *asked, int id, const unsigned *value) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        asked->shape.cooperative = value[0];
    if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        asked->has_access_window = value[2] || value[3]; /* its size, after its address */
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value[0] && value[1] && value[2])
        for (int axis = 0; axis < 3; axis++)
            asked->shape.cluster[axis] = value[axis];
}

static bool refuse(struct shot *shot, const char *why) {
    shot->saved.refusal = why;
    return false;
}

/* `extra` alternates keys and values. The key 1 leads to all the parameters, laid out. */
static bool read_parameters(struct shot *shot, CUfunction function,
                            const struct asked_launch *asked) {
    const char *packed = NULL;
    for (void **entry = asked->extra; entry && *entry; entry += 2)
        packed = (uintptr_t)entry[0] == 1 ? entry[1] : packed;
    for (size_t i = 0, offset, size; !cu.cuFuncGetParamInfo(function, i, &offset, &size); i++) {
        if (!asked->parameters && !packed)
            return refuse(shot, "it was launched without its arguments");
        const char *bytes = asked->parameters ? asked->parameters[i] : packed + offset;
        LIST_ADD(shot->arena, shot->saved.parameters,
                 {.bytes = {.data = arena_copy(shot->arena, bytes, size), .size = size}});
    }
    return true;
}

static void read_settings(struct shot *shot, CUfunction function,
                          const struct asked_launch *asked) {
    struct saved_launch *saved = &shot->saved;
    size_t stack = 0, heap = 0;
    int carveout = -1, registers = 0, major = 0, minor = 0;
    cu.cuCtxGetDevice(&shot->device);
    cu.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, shot->device);
    cu.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, shot->device);
    cu.cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE);
    cu.cuCtxGetLimit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE);
    cu.cuFuncGetAttribute(&carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function);
    cu.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    saved->registers = registers;
    saved->capability = 10 * major + minor;
    saved->shape = asked->shape;
    saved->launch = shot->target->launches;
    saved->stack_bytes = (int64_t)stack;
    saved->heap_bytes = (int64_t)heap;
    saved->program_has_textures = textures_were_made();
    if (carveout >= 0)
        strings_printf(shot->arena, &saved->left_out, "a shared-memory carve-out of %d%%",
                       carveout);
    if (asked->has_access_window)
        LIST_ADD(shot->arena, saved->left_out, "an access policy for L2");
}

static void reach(struct shot *shot, struct allocation allocation) {
    /* Only memory that the program registered is aligned to less. Its page is all readable. */
    int64_t start = (int64_t)(allocation.start - allocation.start % ADDRESS_ALIGNMENT);
    FOR_EACH (memory, shot->saved.memory)
        if (!memory->symbol && memory->address == start)
            return;
    LIST_ADD(shot->arena, shot->saved.memory,
             {.address = start, .bytes = (int64_t)allocation.end - start});
}

/* The driver knows of more than was seen being allocated, such as variables, but is too slow to ask
 * about every word of memory. */
static void reach_address(struct shot *shot, uint64_t address) {
    struct allocation found;
    size_t size;
    if (allocations_find(address, &found))
        reach(shot, found);
    else if (address >> 32 && !cu.cuMemGetAddressRange_v2(&found.start, &size, address))
        reach(shot, (struct allocation){.start = found.start, .end = found.start + size});
}

/* The address of its copy, or 0. */
static int64_t reach_array(struct shot *shot, const struct texture *texture) {
    FOR_EACH (copy, shot->arrays)
        if (copy->texture.array == texture->array)
            return (intptr_t)copy->bytes;
    size_t size = textures_bytes(texture);
    char *bytes = arena_alloc(shot->arena, size, 1);
    if (!textures_read_array(texture, bytes))
        return 0;
    LIST_ADD(shot->arena, shot->arrays, {.texture = *texture, .bytes = bytes});
    LIST_ADD(shot->arena, shot->saved.memory,
             {.address = (intptr_t)bytes, .bytes = (int64_t)size, .is_array = true});
    return (intptr_t)bytes;
}

/* The word may be a number, and then the texture should not crowd out what is needed. */
static void follow_handle(struct shot *shot, enum object_kind kind, uint64_t word) {
    const struct texture *texture = textures_find(kind, word);
    if (!texture)
        return;
    struct saved_object saved = texture->saved;
    if (!saved.obstacle && textures_bytes(texture) > spool_room() / TEXTURES_IN_ROOM)
        saved.obstacle = "that is over a quarter of what --max-size leaves";
    if (!saved.obstacle && !texture->array)
        reach_address(shot, (uint64_t)saved.address);
    else if (!saved.obstacle && !(saved.address = reach_array(shot, texture)))
        saved.obstacle = "whose array cannot be read";
    LIST_ADD(shot->arena, shot->saved.objects, saved);
}

static void follow_parameters(struct shot *shot) {
    FOR_EACH (parameter, shot->saved.parameters)
        for (size_t at = 0; at + sizeof(uint64_t) <= parameter->bytes.size; at += 4) {
            uint64_t word = bytes_number(parameter->bytes, at, sizeof word);
            struct allocation found;
            if (allocations_find(word - 1, &found) && found.end == word)
                LIST_ADD(shot->arena, shot->neighbours, found);
            reach_address(shot, word);
            if (at % sizeof word == 0) {
                follow_handle(shot, OBJECT_TEXTURE, word);
                follow_handle(shot, OBJECT_SURFACE, word);
            }
        }
}

static void follow_piece(void *context, struct blob piece) {
    struct shot *shot = context;
    struct allocation found = {0};
    for (size_t at = 0; at + sizeof(uint64_t) <= piece.size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, piece.data + at, sizeof word);
        /* No address is as small as a 32-bit number, or as large as most floats. */
        if (!(word >> 32) || word >> 57 || (word >= found.start && word < found.end) ||
            !allocations_find(word, &found))
            continue;
        shot->has_seen_pointer = true;
        reach(shot, found);
    }
}

/* The loader fills in such a variable with addresses that hold only in this process. */
static bool is_relocated(const struct cubin_symbol *symbol) {
    FOR_EACH (relocation, symbol->section->relocations)
        if (relocation->offset - symbol->offset < symbol->size)
            return true;
    return false;
}

static void add_variables(struct shot *shot, const struct loaded_image *image) {
    struct signature signature = {0};
    names_add_cubin_variables(shot->arena, image->cubin, &signature);
    FOR_EACH (variable, signature.variables) {
        const struct cubin_symbol *symbol =
            map_get(&image->cubin->symbols_by_name, variable->symbol);
        CUdeviceptr address;
        size_t bytes;
        if (!symbol->size || is_relocated(symbol) ||
            cu.cuModuleGetGlobal_v2(&address, &bytes, image->module, symbol->name))
            continue;
        struct blob initial = bytes_slice(symbol->section->bytes, symbol->offset, symbol->size);
        initial.size = symbol->size;
        LIST_ADD(shot->arena, shot->saved.memory,
                 {.symbol = variable->symbol,
                  .address = (int64_t)address,
                  .bytes = variable->bytes,
                  .before = spool_name(shot->arena, initial)});
    }
}

static bool locate(struct shot *shot, struct saved_memory *memory) {
    CUdeviceptr last = (CUdeviceptr)(memory->address + memory->bytes - 1);
    int type = 0, is_managed = 0, owner = 0;
    cu.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, last);
    cu.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, last);
    cu.cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, last);
    memory->is_managed = is_managed;
    memory->on_host = type == CU_MEMORYTYPE_HOST && !is_managed;
    return memory->on_host || is_managed || owner == shot->device ||
           refuse(shot, "it can reach the memory of another GPU");
}

static struct content content_of(const struct saved_memory *memory) {
    return (struct content){.address = (uint64_t)memory->address, .bytes = (uint64_t)memory->bytes};
}

/* The driver would take an address that it does not know for ordinary memory of the host. */
static bool is_known(const struct saved_memory *memory) {
    int type;
    return !cu.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                     (CUdeviceptr)(memory->address + memory->bytes - 1));
}

/* What cannot be read was reached by a stale pointer, and is left with no bytes. The list may grow.
 */
static bool read_memory(struct shot *shot, size_t index, struct contents_list *wanted) {
    struct saved_memory memory = shot->saved.memory.items[index];
    struct content content = content_of(&memory);
    shot->has_seen_pointer = false;
    shot->saved.memory.items[index].bytes = 0;
    bool is_allocation = !memory.symbol && !memory.is_array;
    if ((is_allocation && !is_known(&memory)) ||
        !spool_read(shot->arena, &content,
                    memory.is_neighbour || memory.is_array ? NULL : follow_piece, shot))
        return true;
    if (is_allocation && !locate(shot, &memory))
        return false;
    /* One that is probably not needed should not crowd out those that are. */
    memory.is_unsaved = memory.is_neighbour ? content.bytes > spool_room() / NEIGHBOURS_IN_ROOM
                                            : text_equal(memory.before, content.name);
    memory.before = content.name;
    memory.holds_pointers = shot->has_seen_pointer && !memory.is_unsaved;
    if (!memory.is_unsaved)
        LIST_ADD(shot->arena, *wanted, content);
    shot->saved.memory.items[index] = memory;
    return true;
}

static bool read_before(struct shot *shot, struct contents_list *wanted) {
    struct saved_launch *saved = &shot->saved;
    size_t at = 0, kept = 0;
    for (; at < saved->memory.count; at++)
        if (!read_memory(shot, at, wanted))
            return false;
    FOR_EACH (neighbour, shot->neighbours)
        reach(shot, *neighbour);
    for (; at < saved->memory.count; at++) {
        saved->memory.items[at].is_neighbour = true;
        if (!read_memory(shot, at, wanted))
            return false;
    }
    FOR_EACH (memory, saved->memory)
        if (memory->bytes)
            saved->memory.items[kept++] = *memory;
    saved->memory.count = kept;
    return true;
}

static bool store(struct shot *shot, struct contents_list contents,
                  const struct loaded_image *image) {
    struct arena *arena = shot->arena;
    bool has_image = !image || spool_has(arena, image->name, SNAPSHOT_MODULE);
    uint64_t cost = spool_cost(arena, contents) + (has_image ? 0 : image->bytes.size);
    uint64_t room = spool_room();
    if (cost > room)
        return refuse(shot, arena_printf(arena, "its %s take %s more, and --max-size leaves %s",
                                         image ? "inputs and code" : "outputs",
                                         units_bytes(arena, (double)cost),
                                         units_bytes(arena, (double)room)));
    return ((has_image || spool_write(arena, image->name, SNAPSHOT_MODULE, image->bytes)) &&
            spool_store(arena, contents, &shot->written)) ||
           refuse(shot, "its data could not be written, or another thread was changing it");
}

static void finish(struct shot *shot, bool may_pass) {
    if (shot->saved.refusal)
        spool_remove(shot->arena, shot->written);
    targets_record(shot->target, &shot->saved, may_pass);
    arena_destroy(shot->arena);
}

static bool save_before(struct shot *shot, const struct callee *callee,
                        const struct asked_launch *asked) {
    struct contents_list wanted = {0};
    if (!callee->image)
        return refuse(shot, "CUPTI did not show its machine code");
    if (!read_parameters(shot, callee->function, asked))
        return false;
    shot->saved.module = arena_strdup(shot->arena, callee->image->name);
    read_settings(shot, callee->function, asked);
    follow_parameters(shot);
    add_variables(shot, callee->image);
    return read_before(shot, &wanted) && store(shot, wanted, callee->image);
}

struct shot *shot_begin(const struct callee *callee, const struct asked_launch *asked) {
    struct arena *arena = arena_create();
    struct shot *shot = NEW(arena, struct shot);
    *shot = (struct shot){.arena = arena, .target = callee->target};
    targets_refuse(shot->target, "the program ended before this launch did", true);
    const char *busy = gate_await_idle(arena, EARLIER_WORK_PATIENCE_S);
    if (busy)
        refuse(shot, arena_printf(arena, "before it, %s", busy));
    else if (save_before(shot, callee, asked))
        return shot;
    finish(shot, busy != NULL);
    return NULL;
}

/* An argument that points into a variable makes a buffer of it, where its change then shows. */
static bool is_also_a_buffer(const struct shot *shot, const struct saved_memory *variable) {
    FOR_EACH (memory, shot->saved.memory)
        if (!memory->symbol && memory->address <= variable->address &&
            variable->address + variable->bytes <= memory->address + memory->bytes)
            return true;
    return false;
}

static bool save_after(struct shot *shot) {
    struct contents_list changed = {0};
    FOR_EACH (copy, shot->arrays)
        if (!textures_read_array(&copy->texture, copy->bytes))
            return refuse(shot, "its memory could not be read after it");
    FOR_EACH (memory, shot->saved.memory) {
        if (memory->symbol && is_also_a_buffer(shot, memory))
            continue;
        struct content content = content_of(memory);
        if (!spool_read(shot->arena, &content, NULL, NULL))
            return refuse(shot, "its memory could not be read after it");
        if (text_equal(content.name, memory->before))
            continue;
        if (memory->is_neighbour && memory->is_unsaved)
            return refuse(shot, "it writes backwards from the end of an allocation, for which "
                                "--max-size is too small");
        memory->after = content.name;
        LIST_ADD(shot->arena, changed, content);
    }
    return store(shot, changed, NULL);
}

void shot_end(struct shot *shot, CUresult launched) {
    const char *busy = launched ? NULL : gate_await_idle(shot->arena, LAUNCH_PATIENCE_S);
    if (launched)
        refuse(shot, arena_printf(shot->arena, "the driver refused the launch with %s",
                                  program_driver_error(launched)));
    else if (busy)
        refuse(shot, arena_printf(shot->arena, "after it, %s", busy));
    else
        save_after(shot);
    finish(shot, launched != CUDA_SUCCESS);
}
