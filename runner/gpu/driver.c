#include "gpu/driver.h"

#define SYMBOL(type, name, parameters) {#name, offsetof(struct driver, name)},
static const struct library_symbol required[] = {DRIVER_CALLS(SYMBOL)};
static const struct library_symbol optional[] = {DRIVER_OPTIONAL_CALLS(SYMBOL)};

bool driver_open(struct driver *driver, struct error *err) {
    void *library = library_open("libcuda.so.1", err);
    if (!library)
        return err->code == ERROR_NOT_FOUND
                   ? error_machine(err,
                                   "no NVIDIA driver is installed (libcuda.so.1 was not found)")
                   : error_machine(err, "the NVIDIA driver does not load: %s", err->message);
    if (!library_bind(library, required, COUNT_OF(required), driver, err))
        return error_machine(err, "the NVIDIA driver is too old: %s", err->message);
    return library_bind(library, optional, COUNT_OF(optional), driver, NULL);
}
