#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int lock_open(const char *path) {
    /* In /tmp, O_CREAT is refused on another user's file even when it exists. */
    int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int lock = open(path, flags | O_CREAT | O_EXCL, 0644);
    if (lock < 0)
        return open(path, flags);
    fchmod(lock, 0644);
    return lock;
}

bool lock_try(int lock) {
    return flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void lock_close(int lock) {
    if (lock >= 0)
        close(lock);
}
