/* Flags as users write them, in NVRTC's or nvcc's spelling, to options that a compiler takes. */
#pragma once

#include "compile/compilers.h"
#include "model/device.h"

struct flags {
    struct strings options;
    struct strings notes; /* a sentence for each flag that was dropped */
    bool sets_arch;       /* by -arch or -gencode, which is then not among the options */
    struct arch arch;
};

/* `words` are already split as a shell would. `capability` is what `native` means, and picks among
 * several -gencode. On an error, `*bad_word` is the index of the word at fault. */
bool flags_translate(struct arena *arena, struct strings words, enum compiler_kind kind,
                     int64_t capability, struct flags *flags, size_t *bad_word, struct error *err);

/* As flags_translate, for nvcc's build of a request with calls, which flags for host code reach. */
bool flags_translate_host(struct arena *arena, struct strings words, int64_t capability,
                          struct flags *flags, size_t *bad_word, struct error *err);

/* Translated options are one word each, in one spelling, so a prefix tells which flag each is.
 * `prefixes` ends with NULL. */
bool flags_any(struct strings options, const char *const *prefixes);
struct strings flags_without(struct arena *arena, struct strings options,
                             const char *const *prefixes);
