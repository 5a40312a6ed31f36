#include "inspect/host_elf.h"

#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "inspect/bytes.h"

static bool read_at(struct blob bytes, uint64_t offset, void *item, size_t size) {
    struct blob part = bytes_slice(bytes, offset, size);
    if (part.data)
        memcpy(item, part.data, size);
    return part.data != NULL;
}

static bool read_header(struct blob library, size_t index, Elf64_Shdr *header) {
    Elf64_Ehdr file;
    return bytes_start(library, ELFMAG) && read_at(library, 0, &file, sizeof file) &&
           file.e_shnum <= HOST_ELF_MAX_SECTIONS && index < file.e_shnum &&
           read_at(library, file.e_shoff + index * sizeof *header, header, sizeof *header);
}

static struct blob content(struct blob library, const Elf64_Shdr *header) {
    struct blob bytes = bytes_slice(library, header->sh_offset, header->sh_size);
    return bytes.data && header->sh_type != SHT_NOBITS ? bytes : (struct blob){.data = ""};
}

struct blob host_elf_section(struct blob library, const char *name) {
    Elf64_Shdr header;
    if (read_header(library, bytes_number(library, offsetof(Elf64_Ehdr, e_shstrndx), 2), &header)) {
        struct blob names = content(library, &header);
        for (size_t i = 0; read_header(library, i, &header); i++)
            if (text_equal(bytes_string(names, header.sh_name), name))
                return content(library, &header);
    }
    return (struct blob){.data = ""};
}

static bool find_symbol(struct blob library, const char *name, Elf64_Sym *symbol) {
    struct blob table = host_elf_section(library, ".symtab");
    struct blob names = host_elf_section(library, ".strtab");
    for (uint64_t at = 0; read_at(table, at, symbol, sizeof *symbol); at += sizeof *symbol)
        if (text_equal(bytes_string(names, symbol->st_name), name))
            return true;
    return false;
}

static const char *function_at(struct blob library, uint64_t address) {
    struct blob table = host_elf_section(library, ".symtab");
    Elf64_Sym symbol;
    for (uint64_t at = 0; read_at(table, at, &symbol, sizeof symbol); at += sizeof symbol)
        if (symbol.st_value == address && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
            symbol.st_shndx != SHN_UNDEF)
            return bytes_string(host_elf_section(library, ".strtab"), symbol.st_name);
    return NULL;
}

static const char *imported(struct blob library, uint64_t index) {
    Elf64_Sym symbol;
    if (!read_at(host_elf_section(library, ".dynsym"), index * sizeof symbol, &symbol,
                 sizeof symbol))
        return NULL;
    return bytes_string(host_elf_section(library, ".dynstr"), symbol.st_name);
}

const char *host_elf_pointee(struct blob library, const char *pointer) {
    Elf64_Sym variable;
    Elf64_Shdr home;
    if (!find_symbol(library, pointer, &variable) ||
        !read_header(library, variable.st_shndx, &home))
        return NULL;
    struct blob table = host_elf_section(library, ".rela.dyn");
    Elf64_Rela entry;
    for (uint64_t at = 0; read_at(table, at, &entry, sizeof entry); at += sizeof entry)
        if (entry.r_offset == variable.st_value)
            return ELF64_R_SYM(entry.r_info) ? imported(library, ELF64_R_SYM(entry.r_info))
                                             : function_at(library, (uint64_t)entry.r_addend);
    /* Packed relocations keep the address in place. */
    return function_at(library,
                       bytes_number(content(library, &home), variable.st_value - home.sh_addr, 8));
}
