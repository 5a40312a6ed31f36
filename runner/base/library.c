#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/text.h"

void *library_open(const char *name, struct error *err) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        return library;
    error_machine(err, "%s", dlerror());
    /* The loader gives no code, and names whichever file it missed, perhaps a dependency. */
    const char *named = strstr(err->message, name);
    if (named && text_starts(named + strlen(name), ": cannot open"))
        err->code = ERROR_NOT_FOUND;
    return NULL;
}

bool library_bind(void *library, const struct library_symbol *symbols, size_t count, void *table,
                  struct error *err) {
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && err)
            return error_machine(err, "%s", dlerror());
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return true;
}
