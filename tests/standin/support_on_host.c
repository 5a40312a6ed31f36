#include "support_on_host.h"

#include "gpu/tally.h"

#define ARG(type, index) (*(type *)args[index])

static void differ(const char *a, const char *b, uint64_t words, uint64_t *found) {
    for (uint64_t i = 0; i < words; i++)
        if (memcmp(a + 16 * i, b + 16 * i, 16) != 0) {
            found[0] = found[0] ? found[0] : ~i;
            found[1] = i + 1;
        }
}

static void survey(const struct survey *what, struct tally *out) {
    struct element each;
    for (uint64_t i = what->first; i < what->end; i++)
        if (survey_element(what, i, &each))
            tally_element(out, what, i, &each);
}

static void calibrate(const struct survey *what, struct census *out) {
    struct element each;
    for (uint64_t i = what->first; i < what->end; i++) {
        if (!survey_element(what, i, &each))
            continue;
        if (!out) {
            noise_widen(what, i, &each);
            continue;
        }
        out->sizes[census_size_binade(what, &each)]++;
        out->noises[census_binade(each.noise)]++;
    }
}

static void digest(const struct ranges *what, uint64_t *sum) {
    for (const struct range *range = what->items; range < what->items + DIGEST_RANGES; range++)
        for (uint64_t at = 0; at < range->bytes; at += sizeof *sum) {
            uint64_t word = 0, left = range->bytes - at;
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            memcpy(&word, (const char *)range->data + at, left < sizeof word ? left : sizeof word);
            *sum += digest_word(at, word);
        }
}

void support_on_host(const char *name, unsigned blocks, void **args) {
    size_t tallies = blocks * sizeof(struct tally);
    if (strcmp(name, "copy") == 0)
        memcpy(ARG(void *, 0), ARG(void *, 1), 16 * ARG(uint64_t, 2));
    else if (strcmp(name, "fill") == 0)
        for (uint64_t i = 0; i < ARG(uint64_t, 1); i++)
            element_store(ARG(struct pattern, 2).type, ARG(void *, 0), i, pattern_at(args[2], i));
    else if (strcmp(name, "differ") == 0)
        differ(ARG(char *, 0), ARG(char *, 1), ARG(uint64_t, 2), ARG(void *, 3));
    else if (strcmp(name, "survey") == 0)
        survey(args[0], memset(ARG(void *, 1), 0, tallies));
    else if (strcmp(name, "calibrate") == 0)
        calibrate(args[0], ARG(void *, 1));
    else if (strcmp(name, "nudge") == 0)
        for (uint64_t i = 0; i < ARG(uint64_t, 1); i++)
            view_nudge(args[0], i, ARG(uint64_t, 2));
    else if (strcmp(name, "sort") == 0)
        for (uint64_t i = 0; i < ARG(uint64_t, 1); i++)
            view_order(args[0], i, ARG(uint64_t, 1), ARG(uint64_t, 2));
    else if (strcmp(name, "digest") == 0)
        digest(args[0], memset(ARG(void *, 1), 0, tallies));
}
