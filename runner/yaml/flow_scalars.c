#include "yaml/flow_scalars.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum { MOST_PIECES = 32 };

struct brackets {
    int round, angle;
};

/* A `<` opens a template only straight after a name, and not as part of `<<` or `<=`. */
static void count_brackets(const char *text, struct brackets *open) {
    for (const char *at = text; *at; at++) {
        bool after_name = at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
        open->round += (*at == '(') - (*at == ')');
        if (*at == '<' && after_name && at[1] != '<' && at[1] != '=' && !open->round)
            open->angle++;
        if (*at == '>' && open->angle && !open->round)
            open->angle--;
    }
}

static bool is_plain(const struct node *node) {
    return node && node->kind == NODE_SCALAR && node->plain;
}

static bool touches(const struct node *left, const struct node *right) {
    return left->place.line == right->place.line &&
           left->place.column + (int)strlen(left->text) + 1 == right->place.column;
}

/* How many of `pieces` make up the value that the first one starts. A NULL piece ends them. */
static size_t bracketed_pieces(const struct node *const *pieces, size_t count) {
    struct brackets open = {0};
    for (size_t i = 0; i < count && i < MOST_PIECES && is_plain(pieces[i]); i++) {
        bool in_template = open.angle && !open.round;
        count_brackets(pieces[i]->text, &open);
        /* `[a<b, c>d]` is two comparisons: a template ends with its bracket. */
        if (open.round <= 0 && !open.angle)
            return !in_template || text_ends(pieces[i]->text, ">") ? i + 1 : 1;
    }
    return 1;
}

/* `arch=compute_90,code=sm_90` is one flag. As a mapping's value, so are `-Xptxas=-v,-O3` and the
 * number `1,5`, which the reader of expressions then explains. */
static size_t touching_pieces(const struct node *const *pieces, size_t count, bool in_map) {
    size_t taken = 1;
    for (; taken < count && taken < MOST_PIECES && is_plain(pieces[taken]); taken++) {
        const char *text = pieces[taken]->text;
        bool continues = text_starts(text, "code=") ||
                         (in_map && (isdigit((unsigned char)text[0]) || text[0] == '-'));
        if (!continues || !touches(pieces[taken - 1], pieces[taken]))
            break;
    }
    return taken;
}

/* Replaces `*value`, the first of `pieces`, with the whole; returns how many pieces that took. */
static size_t join(struct arena *arena, const struct node *const *pieces, size_t count, bool in_map,
                   const struct node **value) {
    size_t taken = bracketed_pieces(pieces, count);
    if (taken == 1 && is_plain(pieces[0]))
        taken = touching_pieces(pieces, count, in_map);
    if (taken == 1)
        return 1;
    struct text whole = {.arena = arena};
    for (size_t i = 0; i < taken; i++) {
        text_add(&whole, !i ? "" : touches(pieces[i - 1], pieces[i]) ? "," : ", ");
        text_add(&whole, pieces[i]->text);
    }
    *value = node_scalar(arena, text_string(&whole), pieces[0]->place);
    return taken;
}

static void rejoin_list(struct arena *arena, struct nodes *items) {
    size_t kept = 0;
    for (size_t at = 0; at < items->count;) {
        const struct node *value = items->items[at];
        at += join(arena, items->items + at, items->count - at, false, &value);
        items->items[kept++] = value;
    }
    items->count = kept;
}

/* In a mapping, the later pieces have become keys without values. */
static void rejoin_map(struct arena *arena, struct entries *entries) {
    size_t kept = 0;
    for (size_t at = 0; at < entries->count;) {
        struct entry entry = entries->items[at];
        const struct node *pieces[MOST_PIECES] = {entry.value};
        for (size_t i = 1; i < MOST_PIECES && at + i < entries->count; i++) {
            const struct entry *next = &entries->items[at + i];
            if (next->value->kind != NODE_NULL || *next->value->text)
                break;
            pieces[i] = next->key;
        }
        at += join(arena, pieces, MOST_PIECES, true, &entry.value);
        entries->items[kept++] = entry;
    }
    entries->count = kept;
}

void flow_scalars_rejoin(struct arena *arena, struct node *node) {
    rejoin_list(arena, &node->items);
    rejoin_map(arena, &node->entries);
}
