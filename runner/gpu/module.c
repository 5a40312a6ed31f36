#include "gpu/module.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

enum { LOG_BYTES = 1 << 16, CACHE_ENTRY_LIMIT_BYTES = 1 << 30 };

#define SELF struct program
LAYOUT(program_layout, FIELD(BLOB, image), FIELD(RAW, kind), FIELD(STRINGS, symbols),
       FIELD(BOOL, jit));
#undef SELF

static bool load_failed(struct arena *arena, struct gpu *gpu, const struct program *program,
                        const char *log) {
    int64_t driver = gpu->device.driver_version;
    const char *version =
        program->kind == IMAGE_PTX ? strstr(program->image.data, ".version ") : NULL;
    if (gpu->fault.result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return gpu_fail(gpu, STATUS_LOAD_FAILED,
                        "its PTX (%s) is newer than this driver, which supports CUDA %d.%d; build "
                        "for sm_%d, choose an older compiler, or upgrade the driver",
                        version ? arena_copy(arena, version + 1, strcspn(version + 1, "\r\n"))
                                : "in a fat binary",
                        (int)(driver / 1000), (int)(driver % 1000 / 10),
                        (int)gpu->device.capability);
    return gpu_fail(gpu, STATUS_LOAD_FAILED, "%s%s%.600s", gpu->fault.error.message,
                    *log ? "\n" : "", log);
}

bool module_open(struct arena *arena, struct gpu *gpu, const struct program *program,
                 struct module *module) {
    *module = (struct module){.functions = NEW_ARRAY(arena, CUfunction, program->symbols.count)};
    uint64_t start_ns = clock_now_ns();
    if (program->kind == IMAGE_HOST_LIBRARY) {
        bool ok = host_code_open(arena, gpu, program->image, program->symbols, &module->host);
        module->load_ns = clock_since_ns(start_ns);
        return ok;
    }
    CUresult result = gpu->cu.cuModuleLoadData(&module->handle, program->image.data);
    uint64_t loaded_ns = clock_now_ns();
    size_t found = 0;
    for (; !result && found < program->symbols.count; found++)
        result = gpu->cu.cuModuleGetFunction(&module->functions[found], module->handle,
                                             program->symbols.items[found]);
    uint64_t end_ns = clock_now_ns();
    module->load_ns = (double)(end_ns - start_ns);
    module->lookup_ns = (double)(end_ns - loaded_ns);
    const char *call =
        !result || !found ? "cuModuleLoadData"
                          : arena_printf(arena, "looking up %s", program->symbols.items[found - 1]);
    if (gpu_check(gpu, result, call))
        return true;
    module_close(gpu, module);
    return load_failed(arena, gpu, program, "");
}

void module_close(struct gpu *gpu, struct module *module) {
    if (module->handle)
        gpu->cu.cuModuleUnload(module->handle);
    module->handle = NULL;
}

enum loading module_loading(const struct gpu *gpu) {
    int mode = CU_MODULE_EAGER_LOADING; /* all that a driver without the call can do */
    if (gpu->cu.cuModuleGetLoadingMode)
        gpu->cu.cuModuleGetLoadingMode(&mode);
    return mode == CU_MODULE_EAGER_LOADING ? LOADING_EAGER : LOADING_LAZY;
}

bool module_warm_compiler(struct gpu *gpu) {
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                              ".visible .entry warm(.param .u64 p) {\n"
                              ".reg .u64 a; .reg .f32 x;\n"
                              "ld.param.u64 a, [p]; ld.global.f32 x, [a];\n"
                              "fma.rn.f32 x, x, x, x; st.global.f32 [a], x; ret; }\n";
    struct arena *arena = arena_create();
    struct program program = {
        {ptx, sizeof ptx - 1}, IMAGE_PTX, strings_of((const char *[]){"warm", NULL})};
    struct module module;
    bool ok = module_open(arena, gpu, &program, &module);
    module_close(gpu, &module);
    arena_destroy(arena);
    return ok;
}

/* The driver takes an option's integer in place of a pointer. */
static void *as_option(uintptr_t value) {
    return (void *)value; /* NOLINT(performance-no-int-to-ptr) */
}

/* An entry of the JIT cache is its key and then the cubin. Each is removed once read, so that the
 * next compile's is the only one. */
static struct blob take_cached_cubin(struct arena *arena) {
    const char *folder = getenv("CUDA_CACHE_PATH");
    struct strings entries = folder ? file_glob_in(arena, folder, "*/*/*") : (struct strings){0};
    struct blob cubin = {0}, entry;
    struct error ignored;
    FOR_EACH (path, entries) {
        if (!cubin.data && file_read(arena, *path, CACHE_ENTRY_LIMIT_BYTES, &entry, &ignored)) {
            cubin.data = memmem(entry.data, entry.size, "\177ELF", 4);
            cubin.size = cubin.data ? entry.size - (size_t)(cubin.data - entry.data) : 0;
        }
        file_remove_tree(*path);
    }
    return cubin;
}

/* cuLink would hand a cubin over directly, but it compiles for linking, and so makes other code
 * than a load does: for one kernel, 243 instructions where 285 ran. */
bool module_compile(struct arena *arena, struct gpu *gpu, const struct program *program,
                    bool line_info, struct blob *cubin, const char **log) {
    char *info = arena_alloc(arena, LOG_BYTES + 1, 1),
         *errors = arena_alloc(arena, LOG_BYTES + 1, 1);
    int options[] = {CU_JIT_INFO_LOG_BUFFER,  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_LOG_VERBOSE,      CU_JIT_GENERATE_LINE_INFO};
    void *values[] = {info,         as_option(LOG_BYTES), errors, as_option(LOG_BYTES),
                      as_option(1), as_option(line_info)};
    CUmodule module;
    if (!CU(gpu, cuModuleLoadDataEx, &module, program->image.data, COUNT_OF(options), options,
            values))
        return load_failed(arena, gpu, program, errors);
    gpu->cu.cuModuleUnload(module);
    *cubin = take_cached_cubin(arena);
    *log = info;
    return true;
}
