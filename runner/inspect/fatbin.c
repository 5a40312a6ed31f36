#include "inspect/fatbin.h"

#include "base/library.h"
#include "inspect/bytes.h"

/* Offsets in the file's header, then in an entry's. */
enum { FILE_HEADER_BYTES = 6, FILE_BODY_BYTES = 8 };
enum {
    ENTRY_KIND = 0,
    ENTRY_HEADER_BYTES = 4,
    ENTRY_BODY_BYTES = 8,
    ENTRY_PACKED_BYTES = 16,
    ENTRY_ARCH = 28,
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_BYTES = 56,
    ENTRY_MIN_BYTES = 48,
};
enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };
enum { MAX_UNPACKED_BYTES = 256 << 20 };

bool fatbin_is(struct blob bytes) {
    return bytes_number(bytes, 0, 4) == 0xba55ed50;
}

static struct fatbin_entry read_entry(struct blob header, struct blob body) {
    struct fatbin_entry entry = {.stored = body, .flags = bytes_number(header, ENTRY_FLAGS, 8)};
    entry.arch.number = (int)bytes_number(header, ENTRY_ARCH, 2);
    entry.arch.is_ptx = bytes_number(header, ENTRY_KIND, 2) == KIND_PTX;
    if (entry.flags & (FLAG_SPECIFIC | FLAG_FAMILY))
        entry.arch.suffix = entry.flags & FLAG_SPECIFIC ? 'a' : 'f';
    if (entry.flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        entry.stored = bytes_slice(body, 0, bytes_number(header, ENTRY_PACKED_BYTES, 4));
        entry.bytes = bytes_number(header, ENTRY_UNPACKED_BYTES, 8);
    }
    return entry;
}

bool fatbin_read(struct arena *arena, struct blob bytes, struct fatbin *fatbin, struct error *err) {
    *fatbin = (struct fatbin){0};
    struct blob all = bytes_slice(bytes, bytes_number(bytes, FILE_HEADER_BYTES, 2),
                                  bytes_number(bytes, FILE_BODY_BYTES, 8));
    for (size_t at = 0; !all.data || at < all.size;) {
        struct blob header = bytes_slice(all, at, bytes_number(all, at + ENTRY_HEADER_BYTES, 4));
        struct blob body =
            bytes_slice(all, at + header.size, bytes_number(header, ENTRY_BODY_BYTES, 8));
        if (header.size < ENTRY_MIN_BYTES || !body.data)
            return error_input(err, "the fat binary is damaged or cut short");
        uint64_t kind = bytes_number(header, ENTRY_KIND, 2);
        if (kind == KIND_PTX || kind == KIND_CUBIN)
            LIST_ADD(arena, fatbin->entries, read_entry(header, body));
        at += header.size + body.size;
    }
    if (fatbin->entries.count == 0)
        return error_input(err, "the fat binary holds neither machine code nor PTX");
    return true;
}

const struct fatbin_entry *fatbin_best(const struct fatbin *fatbin, int64_t capability,
                                       bool is_ptx) {
    const struct fatbin_entry *best = NULL;
    FOR_EACH (entry, fatbin->entries) {
        if (entry->arch.is_ptx != is_ptx || !arch_runs_on(entry->arch, capability))
            continue;
        if (!best || entry->arch.number > best->arch.number ||
            (entry->arch.number == best->arch.number && entry->arch.suffix == 'a'))
            best = entry;
    }
    return best;
}

static bool bind_call(const char *library_name, const char *call, void *pointer,
                      struct error *err) {
    void *library = library_open(library_name, err);
    if (library && library_bind(library, &(struct library_symbol){.name = call}, 1, pointer, err))
        return true;
    return error_machine(err,
                         "the fat binary is compressed, and reading it takes %s: install "
                         "that, or build with nvcc --no-compress",
                         library_name);
}

bool fatbin_unpack(struct arena *arena, const struct fatbin_entry *entry, struct blob *image,
                   struct error *err) {
    *image = entry->stored;
    if (!(entry->flags & (FLAG_LZ4 | FLAG_ZSTD)))
        return true;
    if (entry->bytes > MAX_UNPACKED_BYTES || image->size > MAX_UNPACKED_BYTES || !image->data)
        return error_input(err, "an entry of the fat binary is damaged, or over 256 MiB");
    char *data = arena_alloc(arena, entry->bytes + 1, 1);
    size_t size;
    if (entry->flags & FLAG_ZSTD) {
        size_t (*unpack)(void *to, size_t capacity, const void *from, size_t size);
        if (!bind_call("libzstd.so.1", "ZSTD_decompress", (void *)&unpack, err))
            return false;
        size = unpack(data, entry->bytes, image->data, image->size);
    } else {
        int (*unpack)(const char *from, char *to, int size, int capacity);
        if (!bind_call("liblz4.so.1", "LZ4_decompress_safe", (void *)&unpack, err))
            return false;
        size = (size_t)unpack(image->data, data, (int)image->size, (int)entry->bytes);
    }
    /* Both libraries' errors are small negative numbers. */
    if (size > entry->bytes)
        return error_input(err, "a compressed entry of the fat binary is damaged");
    *image = (struct blob){data, size};
    return true;
}
