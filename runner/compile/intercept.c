#include "compile/intercept.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"

static const struct file_server *current;
/* --split-compile starts threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static FILE *served_fopen(const char *path, const char *mode) {
    if (!current || mode[0] != 'r')
        return fopen(path, mode);
    pthread_mutex_lock(&lock);
    struct blob content = current->open(current->context, path);
    pthread_mutex_unlock(&lock);
    errno = ENOENT;
    return content.data ? fmemopen((void *)content.data, content.size, "r") : NULL;
}

static int served_stat(const char *path, struct stat *info) {
    pthread_mutex_lock(&lock);
    bool is_made_up = current && current->notice(current->context, path);
    pthread_mutex_unlock(&lock);
    if (!is_made_up)
        return stat(path, info);
    *info = (struct stat){.st_mode = S_IFREG | S_IRUSR, .st_ino = hash_string(path), .st_nlink = 1};
    return 0;
}

/* What stat was called before glibc 2.33. On 64-bit machines there is one version of its struct. */
static int served_xstat(int version, const char *path, struct stat *info) {
    (void)version;
    return served_stat(path, info);
}

static void *replacement(const char *name) {
    if (text_equal(name, "fopen") || text_equal(name, "fopen64"))
        return (void *)served_fopen;
    if (text_equal(name, "stat") || text_equal(name, "stat64"))
        return (void *)served_stat;
    if (text_equal(name, "__xstat") || text_equal(name, "__xstat64"))
        return (void *)served_xstat;
    return NULL;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */

/* glibc has already added the load address to the entries that hold one. */
static uintptr_t dynamic_entry(const struct link_map *map, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

void intercept_install(void *library) {
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return;
    const Elf64_Rela *slots = (const Elf64_Rela *)dynamic_entry(map, DT_JMPREL);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(map, DT_STRTAB);
    if ((uintptr_t)slots <= map->l_addr || !symbols || !names)
        return;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < dynamic_entry(map, DT_PLTRELSZ) / sizeof *slots; i++) {
        void *function = replacement(names + symbols[ELF64_R_SYM(slots[i].r_info)].st_name);
        uintptr_t slot = map->l_addr + slots[i].r_offset;
        if (function && mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
            *(void **)slot = function;
    }
}

/* NOLINTEND(performance-no-int-to-ptr) */

void intercept_serve(const struct file_server *server) {
    current = server;
}
