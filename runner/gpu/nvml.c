#include "gpu/nvml.h"

#include <math.h>

enum {
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEM = 2,
    NVML_ERROR_INSUFFICIENT_SIZE = 7,
    NVML_TEMPERATURE_GPU = 0,
};

#define NVML_CALLS(X)                                                                              \
    X(int, nvmlInit_v2, (void))                                                                    \
    X(int, nvmlSystemGetDriverVersion, (char *, unsigned))                                         \
    X(int, nvmlDeviceGetHandleByUUID, (const char *, void **))                                     \
    X(int, nvmlDeviceGetPersistenceMode, (void *, int *))                                          \
    X(int, nvmlDeviceGetClockInfo, (void *, int, unsigned *))                                      \
    X(int, nvmlDeviceGetTemperature, (void *, int, unsigned *))                                    \
    X(int, nvmlDeviceGetCurrentClocksThrottleReasons, (void *, unsigned long long *))              \
    X(int, nvmlDeviceGetComputeRunningProcesses_v3, (void *, unsigned *, void *))

struct nvml {
    NVML_CALLS(LIBRARY_POINTER)
};

#define SYMBOL(type, name, parameters) {#name, offsetof(struct nvml, name)},
static const struct library_symbol symbols[] = {NVML_CALLS(SYMBOL)};

/* Idling, and clocks that someone set on purpose, are not throttling. */
static const struct {
    unsigned long long bit;
    const char *name;
} reasons[] = {
    {0x04, "power cap"},   {0x08, "hardware slowdown"},        {0x20, "temperature"},
    {0x40, "overheating"}, {0x80, "the power supply's brake"},
};

struct nvml *nvml_open(struct arena *arena) {
    struct error ignored;
    struct nvml *nvml = NEW(arena, struct nvml);
    void *library = library_open("libnvidia-ml.so.1", &ignored);
    bool ok = library && library_bind(library, symbols, COUNT_OF(symbols), nvml, &ignored) &&
              nvml->nvmlInit_v2() == 0;
    return ok ? nvml : NULL;
}

void nvml_read(struct arena *arena, const struct nvml *nvml, const char *uuid, int own_contexts,
               struct gpu_state *state) {
    char version[96] = "";
    void *device;
    int enabled;
    unsigned value;
    unsigned long long active = 0;
    if (nvml && nvml->nvmlSystemGetDriverVersion(version, sizeof version - 1) == 0)
        state->driver = arena_strdup(arena, version);
    if (!nvml || nvml->nvmlDeviceGetHandleByUUID(uuid, &device) != 0)
        return;
    if (nvml->nvmlDeviceGetPersistenceMode(device, &enabled) == 0)
        state->persistence = enabled ? "on" : "off";
    if (isnan(state->sm_mhz) && nvml->nvmlDeviceGetClockInfo(device, NVML_CLOCK_SM, &value) == 0)
        state->sm_mhz = value;
    if (nvml->nvmlDeviceGetClockInfo(device, NVML_CLOCK_MEM, &value) == 0)
        state->memory_mhz = value;
    if (nvml->nvmlDeviceGetTemperature(device, NVML_TEMPERATURE_GPU, &value) == 0)
        state->temperature_c = value;
    nvml->nvmlDeviceGetCurrentClocksThrottleReasons(device, &active);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (active & reasons[i].bit)
            LIST_ADD(arena, state->throttling, reasons[i].name);
    state->other_processes = nvml_other_processes(nvml, uuid, own_contexts);
}

double nvml_other_processes(const struct nvml *nvml, const char *uuid, int own_contexts) {
    void *device;
    unsigned count = 0;
    if (!nvml || nvml->nvmlDeviceGetHandleByUUID(uuid, &device) != 0)
        return NAN;
    int status = nvml->nvmlDeviceGetComputeRunningProcesses_v3(device, &count, NULL);
    return status == 0 || status == NVML_ERROR_INSUFFICIENT_SIZE
               ? fmax(0, (double)count - own_contexts)
               : NAN;
}
