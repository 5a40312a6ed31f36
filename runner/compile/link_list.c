#include "compile/link_list.h"

#include <assert.h>
#include <string.h>

#include "base/file.h"

const char *const link_list_options[] = {"--library=", "--library-path=", NULL};

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
static const char system_libraries[] = "c m rt dl pthread stdc++ gomp atomic cuda nvidia-ml";
/* nvcc adds the runtime by itself, as a private copy. */
static const char runtime_libraries[] = "cudart cudart_static cudadevrt";

static struct strings all_words(struct arena *arena, const struct build_request *request) {
    struct strings words = {0};
    strings_extend(arena, &words, request->link);
    FOR_EACH (option, request->options)
        if (text_starts_any(*option, link_list_options))
            strings_printf(arena, &words, "-%c%s", text_starts(*option, "--library=") ? 'l' : 'L',
                           strchr(*option, '=') + 1);
    return words;
}

static void add_toolkit_folders(struct arena *arena, const struct compiler *compiler,
                                struct strings *folders) {
    static const char *const patterns[] = {"../lib64", "../lib", "../targets/*-linux/lib"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct strings found = file_glob_in(arena, path_folder(arena, compiler->path), patterns[i]);
        FOR_EACH (folder, found)
            strings_add_once(arena, folders, path_absolute(arena, *folder));
    }
}

static bool kind_by_ending(const char *path, enum link_kind *kind) {
    static const char *const endings[] = {[LINK_SOURCE] = "cu cpp cc cxx",
                                          [LINK_CUBIN] = "cubin",
                                          [LINK_PTX] = "ptx",
                                          [LINK_FATBIN] = "fatbin",
                                          [LINK_OBJECT] = "o",
                                          [LINK_ARCHIVE] = "a",
                                          [LINK_SHARED] = "so"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        *kind = (enum link_kind)i;
        if (path_has_ending(path, endings[i]))
            return true;
    }
    *kind = LINK_SHARED;
    return strstr(path_name(path), ".so.") != NULL;
}

/* NVIDIA's wheels lack the name without a version. */
static const char *find_library(struct arena *arena, const char *folder, const char *name) {
    static const char *const endings[] = {"so", "a", "so.[0-9]*"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct strings found =
            file_glob_in(arena, folder, arena_printf(arena, "lib%s.%s", name, endings[i]));
        if (found.count)
            return found.items[0];
    }
    return NULL;
}

static bool add_library(struct arena *arena, struct link_list *list, size_t own_folders,
                        const char *word, struct error *err) {
    const char *name = word + strlen("-l");
    if (!*name || name[strspn(name, name_characters)])
        return error_input(err, "link: \"%s\" is no library's name, as -lcublas is", word);
    if (text_among(blob_of(name), runtime_libraries))
        return true;
    struct link_item item = {.kind = LINK_BY_NAME, .word = word};
    bool is_system = text_among(blob_of(name), system_libraries);
    for (size_t i = 0; i < list->folders.count && !item.path && !is_system; i++) {
        item.path = find_library(arena, list->folders.items[i], name);
        item.is_toolkits = item.path && i >= own_folders;
        if (i >= own_folders)
            continue;
        strings_printf(arena, &list->passed_over, "%s/lib%s.so", list->folders.items[i], name);
        if (!item.path)
            strings_printf(arena, &list->passed_over, "%s/lib%s.a", list->folders.items[i], name);
    }
    if (item.path)
        kind_by_ending(item.path, &item.kind);
    list->has_unseen_files |= !item.path && !is_system;
    LIST_ADD(arena, *list, item);
    return true;
}

static bool add_file(struct arena *arena, struct link_list *list, const char *folder,
                     const char *word, struct error *err) {
    struct link_item item = {.word = word, .path = path_join(arena, folder, word)};
    if (word[0] == '-' || !kind_by_ending(word, &item.kind))
        return error_input(err,
                           "link: \"%s\" is not -lNAME, -LFOLDER or a .cu, .cubin, .ptx, .fatbin, "
                           ".o, .a or .so file",
                           word);
    if (item.kind == LINK_SOURCE && strpbrk(item.path, "\"\r\n"))
        return error_input(err, "link: a source's path cannot hold a quote or a line break: %s",
                           item.path);
    int64_t size;
    if (!file_size(item.path, &size, err))
        return error_input(err, "link: %s", err->message);
    FOR_EACH (known, *list)
        if (known->path && file_same(known->path, item.path))
            return true;
    LIST_ADD(arena, *list, item);
    return true;
}

bool link_list_read(struct arena *arena, const struct compiler *compiler,
                    const struct build_request *request, struct link_list *list,
                    struct error *err) {
    struct strings words = all_words(arena, request);
    const char *folder = request->folder ? request->folder : "/";
    *list = (struct link_list){0};
    if (words.count > LINK_LIST_LIMIT)
        return error_input(err, "link has %zu items; the limit is %d", words.count,
                           LINK_LIST_LIMIT);
    /* A folder of stubs is for linking only, and nvcc names its own. */
    FOR_EACH (word, words)
        if (text_starts(*word, "-L")) {
            const char *path = path_absolute(arena, path_join(arena, folder, *word + strlen("-L")));
            if (!text_equal(path_name(path), "stubs"))
                strings_add_once(arena, &list->folders, path);
        }
    size_t own_folders = list->folders.count;
    if (words.count)
        add_toolkit_folders(arena, compiler, &list->folders);
    FOR_EACH (word, words) {
        bool ok = text_starts(*word, "-l")
                      ? add_library(arena, list, own_folders, *word, err)
                      : text_starts(*word, "-L") || add_file(arena, list, folder, *word, err);
        if (!ok)
            return false;
    }
    return true;
}

struct link_list link_list_for_device(struct arena *arena, struct link_list list,
                                      struct strings *notes) {
    struct link_list device = {.passed_over = list.passed_over};
    FOR_EACH (item, list)
        if (item->kind == LINK_SHARED || item->kind == LINK_BY_NAME || item->is_toolkits)
            strings_printf(arena, notes, "%s was not linked: only a `call` uses host libraries.",
                           item->word);
        else
            LIST_ADD(arena, device, *item);
    return device;
}

struct blob link_item_source(struct arena *arena, const struct link_item *item) {
    assert(item->kind == LINK_SOURCE);
    return blob_of(arena_printf(arena, "#include \"%s\"\n", item->path));
}
