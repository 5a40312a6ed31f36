#include "experiment/validate.h"

#include <string.h>

#include "base/text.h"

struct checker {
    struct arena *arena;
    struct error *err;
};

/* What people call a setting when they have not read its name. */
static const struct {
    const char *said, *meant;
} other_words[] = {
    {"options", "flags"},  {"file", "source"}, {"src", "source"},        {"block_size", "block"},
    {"grid_size", "grid"}, {"blocks", "grid"}, {"macros", "defines"},    {"parameters", "params"},
    {"arguments", "args"}, {"title", "name"},  {"description", "about"}, {"dtype", "type"},
    {"size", "count"},     {"init", "fill"},   {"smem", "shared"},       {"function", "kernel"},
};

static bool check(struct checker *checker, const struct form *form, const struct node *node,
                  const char *subject);

static bool allowed(const struct form *form, const struct key *key) {
    return key && (!form->at || (key->at & form->at));
}

static const char *proper_place(const struct key *key) {
    return key->at == AT_STEP     ? "in a step"
           : key->at & AT_VARIANT ? "at the top level or in a variant"
                                  : "at the top level";
}

static bool unknown_key(struct checker *checker, const struct form *form, const struct node *key,
                        const char *subject) {
    const char *within = subject ? arena_printf(checker->arena, " in %s", subject) : "";
    const struct key *elsewhere = key_named(form->keys, key->text);
    if (elsewhere)
        return error_at(checker->err, &key->place, "\"%s\" cannot stand%s; it belongs %s",
                        key->text, subject ? within : " at the top level", proper_place(elsewhere));
    struct strings names = {0};
    for (const struct key *known = form->keys; known->name; known++)
        if (allowed(form, known))
            LIST_ADD(checker->arena, names, known->name);
    const char *word = key->text;
    for (size_t i = 0; i < COUNT_OF(other_words); i++)
        if (text_equal(word, other_words[i].said) && strings_contain(names, other_words[i].meant))
            word = other_words[i].meant;
    const char *hint = text_suggest_or_list(checker->arena, word, names, "the keys are");
    if (strchr(word, ':'))
        hint = "; a key's colon needs a space after it";
    else if (word[0] == '-')
        hint = "; flags go under \"flags\", with spaces between them and no commas";
    else if (strstr(word, "\xc2\xa0"))
        hint = "; it holds a no-break space: type ordinary ones";
    else if (form->at == AT_SWEEP && !text_nearest(word, names))
        hint = arena_printf(checker->arena,
                            "; to sweep a macro or a param, write defines: {%s: "
                            "[...]} or params: {%s: [...]}",
                            word, word);
    return error_at(checker->err, &key->place, "unknown key \"%s\"%s%s", key->text, within, hint);
}

static bool check_name(struct checker *checker, const struct form *form, const struct node *key) {
    if (form->identifiers ? text_is_identifier(key->text) : *key->text != '\0')
        return true;
    return error_at(checker->err, &key->place, "\"%s\" cannot be a %s's name%s", key->text,
                    form->noun,
                    strpbrk(key->text, ":=") ? "; write name: value, with a space after the colon"
                                             : "; use letters, digits and _");
}

static bool check_axis(struct checker *checker, const struct form *form, const struct node *axis,
                       const char *subject) {
    struct nodes values = node_items(checker->arena, axis);
    if (!values.count)
        return error_at(checker->err, &axis->place, "%s needs a list of values", subject);
    FOR_EACH (value, values)
        if (!check(checker, form, *value, subject))
            return false;
    return true;
}

/* In a sweep, each value is a list of what the setting takes elsewhere. */
static bool check_swept(struct checker *checker, const struct key *key, const struct node *value) {
    const char *subject = arena_printf(checker->arena, "the sweep's \"%s\"", key->name);
    /* Fills may also change together, as a list of mappings. */
    if (!key_sweeps_by_name(key) ||
        (key == &setting_keys[SETTING_FILLS] && value->kind == NODE_LIST))
        return check_axis(checker, key->form, value, subject);
    if (value->kind != NODE_MAP)
        return error_at(checker->err, &value->place,
                        "%s should be a mapping with a list for each name, such as {N: [8, 16]}",
                        subject);
    FOR_EACH (entry, value->entries)
        if (!check_name(checker, key->form, entry->key) ||
            !check_axis(checker, key->form->named, entry->value,
                        arena_printf(checker->arena, "the sweep's \"%s\"", entry->key->text)))
            return false;
    return true;
}

static bool check_keys(struct checker *checker, const struct form *form, const struct node *node,
                       const char *subject) {
    const struct node *in_group[GROUP_WORK + 1] = {0};
    FOR_EACH (entry, node->entries) {
        const struct key *key = key_named(form->keys, entry->key->text);
        if (!allowed(form, key))
            return unknown_key(checker, form, entry->key, subject);
        if (key->group && node_present(entry->value)) {
            if (in_group[key->group])
                return error_at(checker->err, &entry->key->place,
                                "\"%s\" and \"%s\" are alternatives; keep one",
                                in_group[key->group]->text, key->name);
            in_group[key->group] = entry->key;
        }
        if (form->at == AT_SWEEP ? !check_swept(checker, key, entry->value)
                                 : !check(checker, key->form, entry->value,
                                          arena_printf(checker->arena, "\"%s\"", key->name)))
            return false;
    }
    return true;
}

static bool check_named(struct checker *checker, const struct form *form, const struct node *node) {
    FOR_EACH (entry, node->entries)
        if (!check_name(checker, form, entry->key) ||
            !check(checker, form->named, entry->value,
                   arena_printf(checker->arena, "%s \"%s\"", form->noun, entry->key->text)))
            return false;
    return true;
}

static bool wrong_shape(struct checker *checker, const struct form *form, const struct node *node,
                        const char *subject) {
    struct arena *arena = checker->arena;
    const char *what = form->what, *hint = "";
    if (!what) {
        struct strings choices = strings_of(form->choices);
        what = arena_printf(arena, "one of %s", text_join(arena, choices, ", "));
        hint = node->text ? text_suggest(arena, node->text, choices) : "";
    }
    if (node->kind == NODE_LIST && !form->named && !form->keys)
        hint = "; to try several values, put the list under \"sweep\"";
    const char *found = node->kind == NODE_LIST  ? "a list"
                        : node->kind == NODE_MAP ? "a mapping"
                                                 : arena_printf(arena, "\"%.60s\"", node->text);
    return error_at(checker->err, &node->place, "%s should be %s, not %s%s",
                    subject ? subject : "an experiment", what, found, hint);
}

static bool check(struct checker *checker, const struct form *form, const struct node *node,
                  const char *subject) {
    if (node->kind == NODE_NULL || (node->kind == NODE_SCALAR && form->scalar) ||
        (form->choices && node_choice(node, form->choices) >= 0))
        return true;
    if (node->kind == NODE_MAP && form->keys)
        return check_keys(checker, form, node, subject);
    if (node->kind == NODE_MAP && form->named)
        return check_named(checker, form, node);
    if (node->kind != NODE_LIST || !form->item)
        return wrong_shape(checker, form, node, subject);
    const char *item_subject = arena_printf(checker->arena, "an item of %s", subject);
    FOR_EACH (item, node->items)
        if (!check(checker, form->item, *item, item_subject))
            return false;
    return true;
}

bool validate_tree(struct arena *arena, const struct form *form, const struct node *root,
                   struct error *err) {
    return check(&(struct checker){.arena = arena, .err = err}, form, root, NULL);
}
