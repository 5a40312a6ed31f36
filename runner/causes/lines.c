#include "causes/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

const struct listing_line *lines_instruction(const struct listing *listing,
                                             const struct site *site) {
    return listing && (size_t)site->index < listing->sass.count ? &listing->sass.items[site->index]
                                                                : NULL;
}

const char *lines_file(const struct listing *listing, const struct listing_line *place) {
    return place && place->line && (size_t)place->file < listing->files.count
               ? listing->files.items[place->file].path
               : NULL;
}

/* A listing knows that source by its name, and other files by their whole paths. */
const char *lines_words(struct arena *arena, const char *file, int64_t line) {
    return *file == '/' ? arena_printf(arena, "line %" PRId64 " of %s", line, path_name(file))
                        : arena_printf(arena, "line %" PRId64, line);
}

struct site_counts lines_total(const struct kernel_explanation *kernel) {
    struct site_counts total = {0};
    FOR_EACH (site, kernel->instructions)
        site_counts_add(&total, &site->counts);
#define UNKNOWN(name) total.name = NAN;
    if (!kernel->instructions.count) {
        SITE_COUNTS(UNKNOWN)
    }
    return total;
}

/* Its text from the opcode on; "" when that is unknown. */
static const char *unpredicated(const struct listing *listing, const struct site *site) {
    const struct listing_line *line = lines_instruction(listing, site);
    const char *text = line ? line->text : "";
    text += *text == '@' ? strcspn(text, " ") : 0;
    return text + (*text == ' ');
}

bool lines_opcode_is(const struct listing *listing, const struct site *site,
                     const char *const *opcodes) {
    return text_starts_any(unpredicated(listing, site), opcodes);
}

/* `text` starts at the opcode. */
static int access_bytes(const char *text) {
    static const struct {
        const char *modifier;
        int bytes;
    } widths[] = {{".U8", 1}, {".S8", 1},   {".U16", 2}, {".S16", 2},
                  {".64", 8}, {".128", 16}, {".256", 32}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (memmem(text, strcspn(text, " "), widths[i].modifier, strlen(widths[i].modifier)))
            return widths[i].bytes;
    return *text ? 4 : 0;
}

int lines_access_bytes(const struct listing *listing, const struct site *site) {
    return access_bytes(unpredicated(listing, site));
}

/* The number of the next general register in `*text`, which moves past it; or -1. */
static long take_register(const char **text) {
    for (const char *at = *text; *at && at[1] && at[2]; at++)
        if (!isalnum((unsigned char)*at) && at[1] == 'R' && isdigit((unsigned char)at[2]))
            return strtol(at + 2, (char **)text, 10);
    return -1;
}

static bool needs_result(const char *user, const char *load) {
    long count = (access_bytes(load) + 3) / 4; /* of registers */
    long first = take_register(&load);
    for (long used; first >= 0 && (used = take_register(&user)) >= 0;)
        if (used >= first && used - first < count)
            return true;
    return false;
}

/* The search goes back from the waiter, and round from the end for a loop that loads ahead. */
const struct site *lines_awaited(const struct listing *listing,
                                 const struct kernel_explanation *kernel, const struct site *waiter,
                                 enum stall stall) {
    enum { LOOK_BACK = 2048 };
    static const char *const barriers[] = {"BAR", "UCGABAR", NULL};
    static const char *const loads[] = {"LDG",   "LD.", "LD ", "LDL",  "ATOMG",
                                        "ATOM.", "TEX", "TLD", "SULD", NULL};
    const struct site *sites = kernel->instructions.items, *nearest = NULL;
    size_t count = kernel->instructions.count, at = (size_t)(waiter - sites);
    for (size_t back = 1; back < count && back < LOOK_BACK; back++) {
        const struct site *site = &sites[(at + count - back) % count];
        if (!lines_opcode_is(listing, site, stall == STALL_BARRIER ? barriers : loads))
            continue;
        if (stall == STALL_BARRIER ||
            needs_result(unpredicated(listing, waiter), unpredicated(listing, site)))
            return site;
        nearest = nearest ? nearest : site;
    }
    return nearest;
}

static int by_file_and_line(const void *a, const void *b) {
    const struct source_line *first = a, *second = b;
    int order = strcmp(first->file, second->file);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

void lines_sum(struct arena *arena, const struct listing *listing,
               struct kernel_explanation *kernel) {
    memset(&kernel->lines, 0, sizeof kernel->lines);
    FOR_EACH (site, kernel->instructions) {
        const struct listing_line *place = lines_instruction(listing, site);
        if (!lines_file(listing, place))
            continue;
        struct source_line wanted = {.file = lines_file(listing, place), .line = place->line},
                           *sum = NULL;
        FOR_EACH (line, kernel->lines)
            sum = line->line == wanted.line && line->file == wanted.file ? line : sum;
        if (!sum)
            *(sum = LIST_PUSH(arena, kernel->lines)) = wanted;
        site_counts_add(&sum->counts, &site->counts);
    }
    if (kernel->lines.count)
        qsort(kernel->lines.items, kernel->lines.count, sizeof *kernel->lines.items,
              by_file_and_line);
}
