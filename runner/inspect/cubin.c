#include "inspect/cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/bytes.h"

enum {
    SYMBOL_IS_KERNEL = 0x10,
    SYMBOL_CUDA_OBJECT = 13,
    RESERVED_SHARED_BYTES = 1024,
    ATTRIBUTE_HAS_LENGTH = 4,
    COMPAT_IS_SPECIFIC = 9,
};

/* Copies item `index` of a table whose bytes may be unaligned. */
static bool read_item(struct blob table, uint64_t index, void *item, size_t size) {
    struct blob bytes = bytes_slice(table, index * size, size);
    if (bytes.data)
        memcpy(item, bytes.data, size);
    return bytes.data != NULL;
}

bool cubin_is(struct blob bytes) {
    return bytes_start(bytes, ELFMAG);
}

bool cubin_take_attribute(struct blob *rest, struct cubin_attribute *attribute) {
    bool has_length = bytes_number(*rest, 0, 1) == ATTRIBUTE_HAS_LENGTH;
    attribute->id = bytes_number(*rest, 1, 1);
    attribute->value =
        has_length ? bytes_slice(*rest, 4, bytes_number(*rest, 2, 2)) : bytes_slice(*rest, 2, 2);
    if (!attribute->value.data)
        return false;
    size_t taken = (size_t)(attribute->value.data - rest->data) + attribute->value.size;
    *rest = bytes_slice(*rest, taken, rest->size - taken);
    return true;
}

static bool read_sections(struct arena *arena, struct blob bytes, const Elf64_Ehdr *file,
                          struct blob headers, struct cubin *cubin) {
    Elf64_Shdr header;
    if (!read_item(headers, file->e_shstrndx, &header, sizeof header))
        return false;
    struct blob names = bytes_slice(bytes, header.sh_offset, header.sh_size);
    for (size_t i = 0; read_item(headers, i, &header, sizeof header); i++) {
        struct cubin_section *section = LIST_PUSH(arena, cubin->sections);
        section->name = bytes_string(names, header.sh_name);
        section->size = header.sh_size;
        section->is_code = header.sh_flags & SHF_EXECINSTR;
        if (header.sh_type != SHT_NOBITS)
            section->bytes = bytes_slice(bytes, header.sh_offset, header.sh_size);
        if (!section->name || (section->is_code && !section->bytes.data))
            return false;
    }
    FOR_EACH (section, cubin->sections)
        map_put(&cubin->sections_by_name, section->name, section);
    return true;
}

static bool read_symbols(struct arena *arena, struct cubin *cubin) {
    struct blob table = cubin_section(cubin, ".symtab", "")->bytes;
    struct blob names = cubin_section(cubin, ".strtab", "")->bytes;
    size_t count = table.size / sizeof(Elf64_Sym);
    cubin->symbols.items = NEW_ARRAY(arena, struct cubin_symbol, count);
    Elf64_Sym entry;
    while (read_item(table, cubin->symbols.count, &entry, sizeof entry)) {
        struct cubin_symbol *symbol = &cubin->symbols.items[cubin->symbols.count++];
        *symbol = (struct cubin_symbol){.name = bytes_string(names, entry.st_name),
                                        .offset = entry.st_value,
                                        .size = entry.st_size};
        if (!symbol->name)
            return false;
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= cubin->sections.count)
            continue;
        struct cubin_section *section = &cubin->sections.items[entry.st_shndx];
        int type = ELF64_ST_TYPE(entry.st_info);
        symbol->section = section;
        symbol->is_variable = type == STT_OBJECT || type == SYMBOL_CUDA_OBJECT;
        if (type == STT_FUNC && section->is_code && symbol->offset == 0 && !section->function) {
            section->function = symbol;
            symbol->is_kernel = entry.st_other & SYMBOL_IS_KERNEL;
        }
        map_put(&cubin->symbols_by_name, symbol->name, symbol);
    }
    return table.data != NULL;
}

static int compare_relocations(const void *left, const void *right) {
    const struct cubin_relocation *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool read_relocations(struct arena *arena, struct blob headers, size_t file_bytes,
                             struct cubin *cubin) {
    Elf64_Shdr header;
    size_t table_bytes = 0;
    for (size_t i = 0; read_item(headers, i, &header, sizeof header); i++) {
        if (header.sh_type != SHT_REL && header.sh_type != SHT_RELA)
            continue;
        struct blob table = cubin->sections.items[i].bytes;
        table_bytes += table.size;
        if (header.sh_info >= cubin->sections.count || table_bytes > file_bytes)
            return false;
        struct cubin_section *target = &cubin->sections.items[header.sh_info];
        size_t size = header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
        Elf64_Rela entry = {0};
        for (size_t k = 0; read_item(table, k, &entry, size); k++) {
            if (ELF64_R_SYM(entry.r_info) >= cubin->symbols.count)
                return false;
            LIST_ADD(arena, target->relocations,
                     {.offset = entry.r_offset,
                      .kind = ELF64_R_TYPE(entry.r_info),
                      .addend = (uint64_t)entry.r_addend,
                      .symbol = &cubin->symbols.items[ELF64_R_SYM(entry.r_info)]});
        }
    }
    FOR_EACH (section, cubin->sections)
        if (section->relocations.count)
            qsort(section->relocations.items, section->relocations.count,
                  sizeof(struct cubin_relocation), compare_relocations);
    return true;
}

static void read_resources(struct cubin *cubin) {
    struct blob rest = cubin_section(cubin, ".nv.info", "")->bytes;
    for (struct cubin_attribute attribute; cubin_take_attribute(&rest, &attribute);) {
        uint64_t index = bytes_number(attribute.value, 0, 4);
        uint64_t value = bytes_number(attribute.value, 4, 4);
        if (index >= cubin->symbols.count)
            continue;
        struct cubin_symbol *symbol = &cubin->symbols.items[index];
        if (attribute.id == CUBIN_REGISTERS)
            symbol->registers = value;
        /* Recursion leaves the stack's size open. */
        bool is_stack = attribute.id == CUBIN_FRAME_SIZE || attribute.id == CUBIN_STACK_SIZE;
        symbol->has_open_stack |= is_stack && value == UINT32_MAX;
        if (is_stack && value != UINT32_MAX && value > symbol->stack_bytes)
            symbol->stack_bytes = value;
    }
}

/* CUDA 12.8 moved the fields of the header's flags, and CUDA 13 the "a" of sm_90a. */
static struct arch read_arch(const Elf64_Ehdr *file, const struct cubin *cubin) {
    bool is_old = file->e_ident[EI_ABIVERSION] < 8;
    bool is_specific = file->e_flags & (is_old ? 0x800 : 0x8);
    struct blob rest = cubin_section(cubin, ".nv.compat", "")->bytes;
    for (struct cubin_attribute attribute; cubin_take_attribute(&rest, &attribute);)
        is_specific |= attribute.id == COMPAT_IS_SPECIFIC && bytes_number(attribute.value, 0, 1);
    return (struct arch){.number = (int)(file->e_flags >> (is_old ? 0 : 8) & 0xff),
                         .suffix = is_specific ? 'a' : 0};
}

bool cubin_read(struct arena *arena, struct blob bytes, struct cubin *cubin, struct error *err) {
    *cubin = (struct cubin){.sections_by_name.arena = arena, .symbols_by_name.arena = arena};
    Elf64_Ehdr file;
    if (!cubin_is(bytes) || !read_item(bytes, 0, &file, sizeof file))
        return error_input(err, "not a cubin");
    if (file.e_machine != EM_CUDA || file.e_ident[EI_CLASS] != ELFCLASS64)
        return error_input(err, "an ELF file, but not a 64-bit cubin; for a host object or "
                                "program, `cuobjdump -xelf all` extracts its cubins");
    struct blob headers = bytes_slice(bytes, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr));
    if (!read_sections(arena, bytes, &file, headers, cubin) || !read_symbols(arena, cubin) ||
        !read_relocations(arena, headers, bytes.size, cubin))
        return error_input(err, "the cubin is damaged or cut short");
    read_resources(cubin);
    cubin->is_linked = file.e_type != ET_REL;
    cubin->arch = read_arch(&file, cubin);
    return true;
}

const struct cubin_section *cubin_section(const struct cubin *cubin, const char *prefix,
                                          const char *name) {
    static const struct cubin_section empty = {.name = ""};
    const struct map *map = &cubin->sections_by_name;
    const struct cubin_section *found =
        map_get(map, arena_printf(map->arena, "%s%s", prefix, name));
    return found ? found : &empty;
}

const struct cubin_symbol *cubin_kernel(const struct cubin *cubin, const char *symbol) {
    const struct cubin_symbol *found = map_get(&cubin->symbols_by_name, symbol);
    return found && found->is_kernel ? found : NULL;
}

uint64_t cubin_shared_bytes(const struct cubin *cubin, const struct cubin_symbol *kernel) {
    uint64_t bytes = cubin_section(cubin, ".nv.shared.", kernel->name)->size & UINT32_MAX;
    bool has_reserve =
        cubin->is_linked && cubin->arch.number >= 90 && bytes >= RESERVED_SHARED_BYTES;
    return has_reserve ? bytes - RESERVED_SHARED_BYTES : bytes;
}

bool cubin_declared_shape(const struct cubin *cubin, const struct cubin_symbol *kernel,
                          enum cubin_attribute_id id, int64_t shape[3]) {
    struct blob rest = cubin_section(cubin, ".nv.info.", kernel->name)->bytes;
    for (struct cubin_attribute attribute; cubin_take_attribute(&rest, &attribute);)
        if (attribute.id == id) {
            for (uint64_t axis = 0; axis < 3; axis++)
                shape[axis] = (int64_t)bytes_number(attribute.value, 4 * axis, 2);
            return shape[0] && shape[1] && shape[2];
        }
    return false;
}

static void add_once(struct arena *arena, const struct cubin *cubin,
                     const struct cubin_symbol *symbol, bool *seen,
                     struct cubin_functions *functions) {
    const struct cubin_section *section = symbol->section;
    if (!section || !section->function || seen[section - cubin->sections.items])
        return;
    seen[section - cubin->sections.items] = true;
    LIST_ADD(arena, *functions, section->function);
}

bool cubin_reachable(struct arena *arena, const struct cubin *cubin, struct strings kernels,
                     struct cubin_functions *functions, struct error *err) {
    bool *seen = NEW_ARRAY(arena, bool, cubin->sections.count);
    *functions = (struct cubin_functions){0};
    FOR_EACH (symbol, kernels) {
        const struct cubin_symbol *kernel = cubin_kernel(cubin, *symbol);
        if (!kernel)
            return error_input(err, "the cubin has no kernel \"%s\"", *symbol);
        add_once(arena, cubin, kernel, seen, functions);
    }
    for (size_t i = 0; i < functions->count; i++)
        FOR_EACH (relocation, functions->items[i]->section->relocations)
            add_once(arena, cubin, relocation->symbol, seen, functions);
    return true;
}
