#include "gpu/module.h"

#include <string.h>

#include "base/clock.h"

enum { LOG_BYTES = 1 << 16 };

#define SELF struct program
LAYOUT(program_layout, FIELD(BLOB, image), FIELD(RAW, kind), FIELD(STRINGS, symbols),
       FIELD(STRINGS, variables));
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

bool module_compile(struct arena *arena, struct gpu *gpu, const struct program *program,
                    bool line_info, struct blob *cubin, const char **log) {
    char *info = arena_alloc(arena, LOG_BYTES + 1, 1),
         *errors = arena_alloc(arena, LOG_BYTES + 1, 1);
    int options[] = {CU_JIT_INFO_LOG_BUFFER,  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_LOG_VERBOSE,      CU_JIT_GENERATE_LINE_INFO};
    void *values[] = {info,         as_option(LOG_BYTES), errors, as_option(LOG_BYTES),
                      as_option(1), as_option(line_info)};
    bool ptx = program->kind == IMAGE_PTX;
    CUlinkState link;
    void *linked;
    if (!CU(gpu, cuLinkCreate_v2, COUNT_OF(options), options, values, &link))
        return false;
    bool ok = CU(gpu, cuLinkAddData_v2, link, ptx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_FATBINARY,
                 program->image.data, program->image.size + ptx, "module", 0, NULL, NULL) &&
              CU(gpu, cuLinkComplete, link, &linked, &cubin->size);
    if (ok)
        cubin->data = arena_copy(arena, linked, cubin->size);
    gpu->cu.cuLinkDestroy(link);
    *log = info;
    return ok || load_failed(arena, gpu, program, errors);
}
