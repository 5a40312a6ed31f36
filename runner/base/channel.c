#include "base/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define MOST_MESSAGE_BYTES (UINT64_C(1) << 32)

bool channel_pair(int ends[2], struct error *err) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
           error_machine(err, "cannot open a channel to a worker: %s", strerror(errno));
}

bool channel_send(int end, const struct layout *layout, const void *value) {
    struct text message = {.arena = arena_create()};
    uint64_t size = 0;
    text_append(&message, &size, sizeof size);
    layout_pack(&message, layout, value);
    size = message.size - sizeof size;
    memcpy(message.data, &size, sizeof size);
    bool sent = file_write_all(end, text_blob(&message));
    arena_destroy(message.arena);
    return sent;
}

static bool read_all(int end, void *out, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(end, (char *)out + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool channel_receive(struct arena *arena, int end, const struct layout *layout, void *value) {
    uint64_t size;
    if (!read_all(end, &size, sizeof size) || size > MOST_MESSAGE_BYTES)
        return false;
    struct arena *scratch = arena_create();
    char *bytes = arena_alloc(scratch, size, 1);
    bool ok = read_all(end, bytes, size) &&
              layout_unpack(arena, (struct blob){.data = bytes, .size = size}, layout, value);
    arena_destroy(scratch);
    return ok;
}

size_t channel_wait(const int *ends, size_t count, int timeout_ms) {
    struct pollfd polled[count + 1];
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = ends[i], .events = POLLIN};
    poll(polled, count, timeout_ms);
    size_t ready = 0;
    while (ready < count && !polled[ready].revents)
        ready++;
    return ready;
}

int shared_create(size_t size) {
    int file = memfd_create("jitscope", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    close(file);
    return -1;
}

void *shared_map(int file, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    return memory == MAP_FAILED ? NULL : memory; /* NOLINT(performance-no-int-to-ptr) */
}

void shared_unmap(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

const char *shared_tail(struct arena *arena, int file, size_t most) {
    struct stat info;
    char *tail = arena_alloc(arena, most + 1, 1);
    if (fstat(file, &info) != 0)
        return tail;
    off_t start = info.st_size > (off_t)most ? info.st_size - (off_t)most : 0;
    return pread(file, tail, most, start) < 0 ? "" : tail;
}

void descriptor_close(int descriptor) {
    if (descriptor > 0)
        close(descriptor);
}
