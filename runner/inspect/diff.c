#include "inspect/diff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/map.h"
#include "inspect/instruction.h"

struct instruction {
    const char *text;
    uint64_t shape;
};

/* One side's instructions for a group. */
struct bucket {
    const struct listing_file *file; /* NULL without a line */
    int64_t line;
    const char *source, *function;
    const char *place_key; /* equal on both sides for the same line of the same text */
    size_t order;
    LIST(struct instruction) instructions;
    uint64_t sum_of_shapes; /* equal for the same instructions in any order */
    struct bucket *partner;
    struct bucket *next_alike; /* the next without a partner whose source reads the same */
};

static int compare_buckets(const void *left, const void *right) {
    const struct bucket *a = *(struct bucket *const *)left, *b = *(struct bucket *const *)right;
    if (!a->file != !b->file)
        return a->file ? -1 : 1;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

struct source {
    const char *hash;
    struct strings lines;
};

static struct source *split_files(struct arena *arena, const struct listing *listing) {
    struct source *sources = NEW_ARRAY(arena, struct source, listing->files.count);
    for (size_t i = 0; i < listing->files.count; i++) {
        const char *text = listing->files.items[i].text;
        sources[i] = (struct source){.hash = hash_hex(arena, blob_of(text)),
                                     .lines = text_split(arena, text, '\n')};
    }
    return sources;
}

static struct diff_side fill_buckets(struct arena *arena, const struct listing *listing,
                                     struct listing_lines lines, bool by_line) {
    struct arena *scratch = arena_create();
    const struct source *sources = split_files(scratch, listing);
    struct diff_side buckets = {0};
    struct map by_key = {.arena = arena};
    const char *kernel = NULL, *function = "";
    FOR_EACH (line, lines) {
        if (text_ends(line->text, "():")) {
            function = arena_copy(arena, line->text, strlen(line->text) - strlen("():"));
            kernel = kernel ? kernel : function;
        }
        if (text_ends(line->text, ":"))
            continue;
        const struct source *source =
            (uint64_t)line->file < listing->files.count ? &sources[line->file] : NULL;
        bool has_line =
            by_line && source && line->line > 0 && (size_t)line->line <= source->lines.count;
        const char *key = has_line ? arena_printf(arena, "%s:%" PRId64, source->hash, line->line)
                          : function == kernel ? ""
                                               : function;
        struct bucket *bucket = map_get(&by_key, key);
        if (!bucket) {
            bucket = NEW(arena, struct bucket);
            *bucket =
                (struct bucket){.function = function, .place_key = key, .order = buckets.count};
            map_put(&by_key, key, bucket);
            LIST_ADD(arena, buckets, bucket);
        }
        if (has_line && !bucket->file) {
            bucket->file = &listing->files.items[line->file];
            bucket->line = line->line;
            bucket->source = text_trim(arena, source->lines.items[line->line - 1]);
        }
        uint64_t shape = hash_string(instruction_shape(scratch, line->text, kernel));
        LIST_ADD(arena, bucket->instructions, {.text = line->text, .shape = shape});
        bucket->sum_of_shapes += shape;
    }
    if (buckets.count)
        qsort((void *)buckets.items, buckets.count, sizeof *buckets.items, compare_buckets);
    arena_destroy(scratch);
    return buckets;
}

/* The same line of the same file first. Then, for other files or other kernels of one file, lines
 * that read the same. */
static void pair_buckets(struct arena *arena, struct diff_side left, struct diff_side right) {
    struct map by_place = {.arena = arena}, by_source = {.arena = arena};
    FOR_EACH (bucket, left) {
        (*bucket)->partner = NULL;
        map_put(&by_place, (*bucket)->place_key, *bucket);
    }
    FOR_EACH (bucket, right)
        if (((*bucket)->partner = map_get(&by_place, (*bucket)->place_key)))
            (*bucket)->partner->partner = *bucket;
    for (size_t i = left.count; i-- > 0;) {
        struct bucket *bucket = left.items[i];
        if (bucket->partner || !bucket->source)
            continue;
        bucket->next_alike = map_get(&by_source, bucket->source);
        map_put(&by_source, bucket->source, bucket);
    }
    FOR_EACH (bucket, right) {
        bool is_free = !(*bucket)->partner && (*bucket)->source;
        struct bucket *partner = is_free ? map_get(&by_source, (*bucket)->source) : NULL;
        if (!partner)
            continue;
        partner->partner = *bucket;
        (*bucket)->partner = partner;
        map_put(&by_source, partner->source, partner->next_alike);
    }
}

/* Alignment is by longest common subsequence, a window at a time, so that its cost stays linear
 * for a kernel without line information, which is all one group. */
enum { WINDOW = 1024 };

struct aligner {
    struct arena *arena;
    uint16_t *lengths; /* WINDOW + 1 squared */
    struct diff_group *group;
    size_t open[2]; /* each side's first unused row in the current run of differences */
};

/* Within a run of differences, the sides fill the same rows. */
static void add_difference(struct aligner *aligner, size_t side, const char *text) {
    struct diff_group *group = aligner->group;
    if (aligner->open[side] == group->rows.count)
        LIST_ADD(aligner->arena, group->rows, {.differs = true});
    group->rows.items[aligner->open[side]++].sides[side] = text;
    group->change = DIFF_CHANGED;
}

static void measure_window(uint16_t *lengths, const struct instruction *a, size_t n,
                           const struct instruction *b, size_t m) {
    for (size_t i = n + 1; i-- > 0;) {
        uint16_t *row = lengths + i * (m + 1);
        for (size_t k = m + 1; k-- > 0;) {
            if (i == n || k == m)
                row[k] = 0;
            else if (a[i].shape == b[k].shape)
                row[k] = (uint16_t)(row[m + 1 + k + 1] + 1);
            else
                row[k] = row[m + 1 + k] > row[k + 1] ? row[m + 1 + k] : row[k + 1];
        }
    }
}

static void align(struct aligner *aligner, const struct instruction *a, size_t left,
                  const struct instruction *b, size_t right) {
    while (left || right) {
        size_t n = left < WINDOW ? left : WINDOW, m = right < WINDOW ? right : WINDOW, i = 0, k = 0;
        measure_window(aligner->lengths, a, n, b, m);
        while ((i < n || k < m) && (n == left || i < n / 2) && (m == right || k < m / 2)) {
            const uint16_t *here = aligner->lengths + i * (m + 1) + k;
            if (i < n && k < m && a[i].shape == b[k].shape) {
                LIST_ADD(aligner->arena, aligner->group->rows,
                         {.sides = {a[i++].text, b[k++].text}});
                aligner->open[0] = aligner->open[1] = aligner->group->rows.count;
            } else if (k == m || (i < n && (here[m + 1] > here[1] ||
                                            (here[m + 1] == here[1] && left - i >= right - k)))) {
                add_difference(aligner, 0, a[i++].text);
            } else {
                add_difference(aligner, 1, b[k++].text);
            }
        }
        left -= i;
        right -= k;
        a = left ? a + i : NULL;
        b = right ? b + k : NULL;
    }
}

static void add_group(struct aligner *aligner, struct diff *diff, const struct bucket *left,
                      const struct bucket *right) {
    static const struct bucket nothing = {0};
    const struct bucket *either = left ? left : right;
    left = left ? left : &nothing;
    right = right ? right : &nothing;
    struct diff_group *group = aligner->group = LIST_PUSH(aligner->arena, diff->groups);
    *group = (struct diff_group){.path = either->file ? either->file->path : NULL,
                                 .source = either->source,
                                 .lines = {left->line, right->line},
                                 .function = either->file ? NULL : either->function,
                                 .counts = {left->instructions.count, right->instructions.count}};
    aligner->open[0] = aligner->open[1] = 0;
    align(aligner, left->instructions.items, group->counts[0], right->instructions.items,
          group->counts[1]);
    if (group->change == DIFF_CHANGED && left->sum_of_shapes == right->sum_of_shapes)
        group->change = DIFF_REORDERED;
    diff->changes[group->change]++;
    diff->counts[0] += group->counts[0];
    diff->counts[1] += group->counts[1];
}

/* Whether a bucket that only the right side has belongs before this one of the left. */
static bool goes_before(const struct bucket *right, const struct bucket *left) {
    if (left->partner)
        return compare_buckets((const void *)&right, (const void *)&left->partner) < 0;
    if (!right->file || !left->file)
        return right->file != NULL;
    return text_equal(right->file->path, left->file->path) && right->line < left->line;
}

static int compare_opcodes(const void *left, const void *right) {
    const struct diff_opcode *a = left, *b = right;
    if (!a->counts[0] != !b->counts[0])
        return a->counts[0] ? 1 : -1;
    int64_t by = llabs(b->counts[1] - b->counts[0]) - llabs(a->counts[1] - a->counts[0]);
    return by ? (by > 0) - (by < 0) : strcmp(a->name, b->name);
}

static void count_opcodes(struct arena *arena, struct diff *diff) {
    struct map by_name = {.arena = arena};
    LIST(struct diff_opcode *) all = {0};
    FOR_EACH (group, diff->groups) {
        for (size_t i = 0; i < 2 * group->rows.count; i++) {
            const char *text = group->rows.items[i / 2].sides[i % 2];
            if (!text)
                continue;
            const char *name = instruction_opcode(arena, text);
            struct diff_opcode *opcode = map_get(&by_name, name);
            if (!opcode) {
                map_put(&by_name, name, opcode = NEW(arena, struct diff_opcode));
                opcode->name = name;
                LIST_ADD(arena, all, opcode);
            }
            opcode->counts[i % 2]++;
        }
    }
    FOR_EACH (opcode, all)
        if ((*opcode)->counts[0] != (*opcode)->counts[1])
            LIST_ADD(arena, diff->opcodes, **opcode);
    if (diff->opcodes.count)
        qsort(diff->opcodes.items, diff->opcodes.count, sizeof(struct diff_opcode),
              compare_opcodes);
}

static bool has_source_lines(struct listing_lines lines) {
    FOR_EACH (line, lines)
        if (line->line > 0)
            return true;
    return false;
}

struct diff_side diff_side_of(struct arena *arena, const struct listing *listing, bool is_ptx) {
    return fill_buckets(arena, listing, is_ptx ? listing->ptx : listing->sass, true);
}

struct diff_lines diff_lines_of(struct arena *arena, struct diff_side side,
                                struct diff_side other) {
    struct diff_lines lines = {0};
    bool by_line = other.count && other.items[0]->file;
    pair_buckets(arena, side, other);
    for (size_t i = 0; i < side.count && side.items[i]->file; i++) {
        const struct bucket *own = side.items[i], *partner = own->partner;
        bool differs = !partner || partner->sum_of_shapes != own->sum_of_shapes;
        *LIST_PUSH(arena, lines) = (struct diff_line){.file = own->file,
                                                      .line = own->line,
                                                      .count = own->instructions.count,
                                                      .is_changed = by_line && differs};
    }
    return lines;
}

struct diff diff_of(struct arena *arena, const struct listing *const listings[2], bool is_ptx) {
    const struct listing_lines lines[] = {is_ptx ? listings[0]->ptx : listings[0]->sass,
                                          is_ptx ? listings[1]->ptx : listings[1]->sass};
    bool by_line = has_source_lines(lines[0]) && has_source_lines(lines[1]);
    const struct diff_side sides[] = {fill_buckets(arena, listings[0], lines[0], by_line),
                                      fill_buckets(arena, listings[1], lines[1], by_line)};
    pair_buckets(arena, sides[0], sides[1]);
    struct diff diff = {0};
    struct aligner aligner = {.arena = arena,
                              .lengths = NEW_ARRAY(arena, uint16_t, (WINDOW + 1) * (WINDOW + 1))};
    for (size_t i = 0, k = 0; i < sides[0].count || k < sides[1].count;) {
        const struct bucket *left = i < sides[0].count ? sides[0].items[i] : NULL;
        const struct bucket *right = k < sides[1].count ? sides[1].items[k] : NULL;
        if (right && right->partner) {
            k++;
        } else if (right && (!left || goes_before(right, left))) {
            add_group(&aligner, &diff, NULL, right);
            k++;
        } else if (left) {
            add_group(&aligner, &diff, left, left->partner);
            i++;
        }
    }
    count_opcodes(arena, &diff);
    return diff;
}
