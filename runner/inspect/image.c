#include "inspect/image.h"

#include <string.h>

#include "inspect/bytes.h"
#include "inspect/cubin.h"
#include "inspect/fatbin.h"
#include "inspect/names.h"
#include "inspect/ptx.h"
#include "inspect/types.h"

static struct kernel *add_kernel(struct arena *arena, struct signature *signature,
                                 const char *symbol) {
    struct kernel *kernel = LIST_PUSH(arena, signature->kernels);
    kernel->symbol = arena_strdup(arena, symbol);
    kernel->name = names_source(arena, kernel->symbol);
    return kernel;
}

static void read_parameters(struct arena *arena, struct blob info, struct kernel *kernel) {
    LIST(struct cubin_attribute) records = {0};
    for (struct cubin_attribute record; cubin_take_attribute(&info, &record);) {
        if (record.id == CUBIN_PARAMETER || record.id == CUBIN_LARGE_PARAMETER) {
            LIST_ADD(arena, records, record);
            LIST_ADD(arena, kernel->parameters, {0});
        }
    }
    FOR_EACH (record, records) {
        uint64_t position = bytes_number(record->value, 4, 2);
        uint64_t word = bytes_number(record->value, 8, 4);
        if (position < records.count)
            kernel->parameters.items[position].bytes =
                (int64_t)(record->id == CUBIN_PARAMETER ? word >> 18 : word & 0xffff);
    }
}

static void cubin_signature(struct arena *arena, const struct cubin *cubin,
                            struct signature *signature) {
    *signature = (struct signature){0};
    FOR_EACH (symbol, cubin->symbols) {
        if (symbol->is_kernel && symbol == cubin_kernel(cubin, symbol->name))
            read_parameters(arena, cubin_section(cubin, ".nv.info.", symbol->name)->bytes,
                            add_kernel(arena, signature, symbol->name));
        if (!symbol->is_variable || symbol->size > INT64_MAX)
            continue;
        bool is_constant = text_equal(symbol->section->name, ".nv.constant3");
        if (is_constant || text_starts(symbol->section->name, ".nv.global"))
            names_add_variable(arena, signature, arena_strdup(arena, symbol->name),
                               (int64_t)symbol->size, is_constant);
    }
}

static void ptx_signature(struct arena *arena, const struct ptx *ptx, struct signature *signature) {
    *signature = (struct signature){0};
    FOR_EACH (function, ptx->functions) {
        if (!function->is_kernel)
            continue;
        struct kernel *kernel = add_kernel(arena, signature, function->symbol);
        FOR_EACH (parameter, function->parameters)
            LIST_ADD(arena, kernel->parameters, {.bytes = parameter->bytes});
    }
    FOR_EACH (variable, ptx->variables)
        names_add_variable(arena, signature, variable->symbol, variable->bytes,
                           variable->is_constant);
}

static bool read_image(struct arena *arena, struct blob image, struct signature *signature,
                       struct module_target *target, struct error *err) {
    if (cubin_is(image)) {
        struct cubin cubin;
        if (!cubin_read(arena, image, &cubin, err))
            return false;
        cubin_signature(arena, &cubin, signature);
        *target = (struct module_target){cubin.arch, .cubin = image};
        return true;
    }
    struct ptx ptx;
    if (!ptx_read(arena, image, &ptx, err))
        return false;
    ptx_signature(arena, &ptx, signature);
    *target = (struct module_target){ptx.arch};
    return true;
}

bool image_signature(struct arena *arena, struct blob image, struct signature *signature,
                     struct error *err) {
    struct module_target target;
    return read_image(arena, image, signature, &target, err);
}

bool image_debug_signature(struct arena *arena, struct blob text, struct signature *signature,
                           struct error *err) {
    struct ptx ptx;
    if (!ptx_read(arena, text, &ptx, err))
        return false;
    ptx_signature(arena, &ptx, signature);
    struct map labels = {.arena = arena};
    struct blob strings = ptx_section_bytes(arena, ptx.debug_str, &labels);
    struct blob abbrev = ptx_section_bytes(arena, ptx.debug_abbrev, &labels);
    struct blob info = ptx_section_bytes(arena, ptx.debug_info, &labels);
    struct dwarf dwarf;
    if (!dwarf_read(arena, info, abbrev, strings, &dwarf, err))
        return false;
    types_describe(arena, &dwarf, signature);
    return true;
}

/* The driver prefers machine code to PTX. Sets `*ptx` when there is any that the GPU can run. */
static bool pick_entry(struct arena *arena, struct blob module, int64_t capability,
                       struct blob *image, struct blob *ptx, struct error *err) {
    struct fatbin fatbin;
    if (!fatbin_read(arena, module, &fatbin, err))
        return false;
    const struct fatbin_entry *cubin = fatbin_best(&fatbin, capability, false);
    const struct fatbin_entry *text = fatbin_best(&fatbin, capability, true);
    struct error ignored;
    if (cubin && text && !fatbin_unpack(arena, text, ptx, &ignored))
        *ptx = (struct blob){0};
    return fatbin_unpack(arena, cubin ? cubin : text ? text : fatbin.entries.items, image, err);
}

bool image_as_build(struct arena *arena, struct blob module, struct strings kernels,
                    int64_t capability, struct build *build, struct module_target *target,
                    struct error *err) {
    *build = (struct build){0};
    layout_clear(&build_layout, build);
    build->image = module;
    build->kind = fatbin_is(module) ? IMAGE_FATBIN : cubin_is(module) ? IMAGE_CUBIN : IMAGE_PTX;
    struct blob image = module;
    if (build->kind == IMAGE_FATBIN &&
        !pick_entry(arena, module, capability, &image, &build->ptx, err))
        return false;
    if (!read_image(arena, image, &build->signature, target, err))
        return false;
    target->runs = arch_runs_on(target->arch, capability);
    if (target->arch.is_ptx)
        build->ptx = image;
    if (build->ptx.size)
        build->ptx.size = strnlen(build->ptx.data, build->ptx.size);

    for (size_t i = 0; i == 0 || i < kernels.count; i++) {
        const char *wanted = kernels.count ? kernels.items[i] : NULL;
        const struct kernel *kernel = names_find_kernel(arena, &build->signature, wanted, err);
        if (!kernel) {
            build->failure = arena_strdup(arena, err->message);
            return true;
        }
        LIST_ADD(arena, build->symbols, kernel->symbol);
    }
    if (!target->arch.is_ptx)
        build->code = image_code(arena, image, build->symbols, NULL, err);
    return target->arch.is_ptx || build->code;
}
