#include "gpu/heap.h"

#include "gpu/module.h"

/* The room is counted in pieces. An allocator that has been used may hold a few back. */
enum { PIECES = 128, PIECES_HELD_BACK = 2 };

/* Counts the blocks that malloc gives, each of which holds the one before, and frees them. It is a
 * module of its own since one that can call malloc makes the driver set the heap aside. */
static const char ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
    ".extern .func free(.param .b64 block);\n"
    ".visible .entry jitscope_heap(.param .u64 result, .param .u64 bytes) {\n"
    "  .reg .u64 at, size, block, last, count; .reg .pred none; .param .b64 in; .param .b64 out;\n"
    "  ld.param.u64 at, [result]; ld.param.u64 size, [bytes]; mov.u64 last, 0; mov.u64 count, 0;\n"
    "TAKE: st.param.b64 [in], size; call.uni (out), malloc, (in); ld.param.b64 block, [out];\n"
    "  setp.eq.u64 none, block, 0; @none bra GIVE;\n"
    "  st.u64 [block], last; mov.u64 last, block; add.u64 count, count, 1; bra TAKE;\n"
    "GIVE: setp.eq.u64 none, last, 0; @none bra END;\n"
    "  ld.u64 block, [last]; st.param.b64 [in], last; call.uni free, (in);\n"
    "  mov.u64 last, block; bra GIVE;\n"
    "END: st.u64 [at], count; ret; }\n";

static bool load_probe(struct heap *heap) {
    struct arena *arena = arena_create();
    struct program program = {.image = {.data = ptx, .size = sizeof ptx - 1},
                              .kind = IMAGE_PTX,
                              .symbols = strings_of((const char *[]){"jitscope_heap", NULL})};
    struct module module;
    bool ok = module_open(arena, heap->support->gpu, &program, &module);
    heap->probe = ok ? module.functions[0] : NULL;
    arena_destroy(arena);
    return ok;
}

static bool measure_room(const struct heap *heap, uint64_t *room) {
    struct support *support = heap->support;
    struct gpu *gpu = support->gpu;
    size_t bytes;
    if (!CU(gpu, cuCtxGetLimit, &bytes, CU_LIMIT_MALLOC_HEAP_SIZE))
        return false;
    bytes /= PIECES;
    gpu_begin_run(gpu, false);
    return gpu_end_run(gpu, CU(gpu, cuLaunchKernel, heap->probe, 1, 1, 1, 1, 1, 1, 0, gpu->stream,
                               (void *[]){&support->scratch, &bytes}, NULL)) &&
           support_fetch(support, room, support->scratch, sizeof *room);
}

bool heap_enter(struct heap *heap, int64_t user) {
    struct gpu *gpu = heap->support->gpu;
    bool is_first = !heap->probe;
    uint64_t room;
    if ((is_first && !load_probe(heap)) || !measure_room(heap, &room))
        return false;
    heap->whole_room = is_first ? room : heap->whole_room;
    gpu->fault.leaked = room + PIECES_HELD_BACK < heap->whole_room;
    if (gpu->fault.leaked)
        return gpu_fail(gpu, STATUS_SKIPPED, "it does not free what it takes from the device heap");
    heap->last_user = user;
    return true;
}
