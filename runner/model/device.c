#include "model/device.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define SELF struct device
LAYOUT(device_layout, FIELD(STRING, name), FIELD(STRING, uuid), FIELD(INT, index),
       FIELD(INT, capability), FIELD(INT, driver_version), FIELD(INT, sm_count),
       FIELD(INT, l2_bytes), FIELD(INT, memory_bytes), FIELD(INT, max_threads_per_sm),
       FIELD(INT, max_blocks_per_sm), FIELD(INT, registers_per_sm), FIELD(INT, shared_bytes_per_sm),
       FIELD(INT, max_shared_bytes_per_block), FIELD(NUMBER, rated_sm_mhz),
       FIELD(NUMBER, peak_bytes_per_s));
#undef SELF

const struct device device_assumed = {.capability = 90,
                                      .sm_count = 132,
                                      .l2_bytes = 50 << 20,
                                      .rated_sm_mhz = NAN,
                                      .peak_bytes_per_s = NAN};

bool arch_parse(const char *text, struct arch *arch) {
    *arch = (struct arch){.is_ptx = strncasecmp(text, "compute", 7) == 0};
    size_t prefix = arch->is_ptx ? 7 : strncasecmp(text, "sm", 2) == 0 ? 2 : 0;
    text += prefix;
    text += prefix && (*text == '_' || *text == '-');
    for (int digits = 0; digits < 3 && isdigit((unsigned char)*text); digits++)
        arch->number = arch->number * 10 + (*text++ - '0');
    if (text[0] == '.' && isdigit((unsigned char)text[1])) {
        arch->number = arch->number * 10 + (text[1] - '0');
        text += 2;
    }
    if (*text && strchr("aAfF", *text))
        arch->suffix = (char)tolower((unsigned char)*text++);
    return !*text && arch->number >= 20 && arch->number < 300;
}

const char *arch_name(struct arena *arena, struct arch arch) {
    return arena_printf(arena, "%s_%d%.1s", arch.is_ptx ? "compute" : "sm", arch.number,
                        &arch.suffix);
}

bool arch_runs_on(struct arch arch, int64_t capability) {
    if (arch.suffix == 'a')
        return arch.number == capability;
    bool same_family = arch.number / 10 == capability / 10;
    return arch.number <= capability && (same_family || (arch.is_ptx && !arch.suffix));
}
