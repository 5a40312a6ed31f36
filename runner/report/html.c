#include "report/html.h"

#include <math.h>
#include <string.h>

#include "analysis/summary.h"
#include "base/embedded.h"
#include "base/map.h"
#include "base/unicode.h"
#include "model/json.h"
#include "report/diff_summary.h"
#include "report/overview.h"

/* Past this a page is slow to open, so the code of the slowest trials is left out. */
enum { LISTING_BYTES = 16 << 20 };
/* Of a case's listings. A case with more compares only its baseline and its best with the rest. */
enum { MOST_PAIRS = 1024 };

static const char *const scripts[] = {"dom", "table", "plot", "times", "sweeps", "code", "main"};

static void add_text(struct text *out, const char *raw) {
    for (const char *at = unicode_printable(out->arena, raw, false); *at; at++)
        if (strchr("<>&\"", *at))
            text_printf(out, "&#%d;", *at);
        else
            text_append(out, at, 1);
}

/* JSON has `<` only inside strings, where an escape reads the same and cannot end the element. */
static int append_json(const char *bytes, size_t size, void *out) {
    for (const char *end = bytes + size, *angle; bytes < end; bytes = angle + 1) {
        angle = memchr(bytes, '<', (size_t)(end - bytes));
        text_append(out, bytes, (size_t)((angle ? angle : end) - bytes));
        if (!angle)
            break;
        text_add(out, "\\u003c");
    }
    return 0;
}

static void open_data(struct text *out, const char *id) {
    text_printf(out, "<script type=\"application/json\" id=\"data-%s\">", id);
}

/* Takes over the reference. */
static void add_data(struct text *out, const char *id, json_t *json) {
    open_data(out, id);
    json_dump_callback(json, append_json, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(json);
    text_add(out, "</script>\n");
}

static json_t *string_json(struct arena *arena, const char *text) {
    return text ? json_string(unicode_repair_text(arena, text)) : json_null();
}

static json_t *ranking_json(const struct results *results, const struct ranking *ranking) {
    json_t *order = json_array();
    FOR_EACH (trial, ranking->trials)
        json_array_append_new(
            order, json_pack("{sI so sI sb}", "result",
                             (json_int_t)(trial->result - results->results.items), "score",
                             isfinite(trial->score) ? json_real(trial->score) : json_null(),
                             "place", (json_int_t)trial->place, "best", trial->ties_best));
    return json_pack("{so sb}", "order", order, "spans_gpus", ranking->spans_gpus);
}

/* Listings are most of a page's bytes, so each is an element of its own that is parsed only when
 * shown, and a source file that many share is there once. */
struct code_writer {
    struct text *out;
    size_t start;
    struct map listings; /* by id */
    struct map files;    /* by text, the name of a source's element */
    json_t *names;       /* by id, the name of a listing's element */
    /* By two such names: for each form, a 1 for each line of the first that differs. */
    json_t *changes;
};

struct page_listing {
    const struct listing *listing;
    const struct result *result;    /* any that has it */
    const char *name;               /* NULL until it is on the page */
    struct diff_side sides[2];      /* SASS, then PTX */
    const struct result *last_case; /* the first trial of the latest case that has it */
};

/* The instructions, and the source lines with how many each has. */
static json_t *form_json(struct arena *arena, const struct page_listing *shown, bool is_ptx) {
    const struct listing *listing = shown->listing;
    json_t *instructions = json_array(), *counts = json_array();
    struct listing_lines code = is_ptx ? listing->ptx : listing->sass;
    FOR_EACH (line, code)
        json_array_append_new(instructions,
                              json_pack("[oII]", string_json(arena, line->text),
                                        (json_int_t)line->file, (json_int_t)line->line));
    struct diff_lines lines = diff_lines_of(arena, shown->sides[is_ptx], (struct diff_side){0});
    FOR_EACH (line, lines)
        json_array_append_new(counts,
                              json_pack("[III]", (json_int_t)(line->file - listing->files.items),
                                        (json_int_t)line->line, (json_int_t)line->count));
    return json_pack("[oo]", instructions, counts);
}

static const char *add_source(struct code_writer *writer, const struct listing_file *file) {
    struct arena *arena = writer->out->arena;
    const char *name = map_get(&writer->files, file->text);
    if (name)
        return name;
    name = arena_printf(arena, "source-%zu", writer->files.count);
    map_put(&writer->files, file->text, name);
    add_data(writer->out, name,
             json_pack("{so so}", "path", string_json(arena, file->path), "text",
                       string_json(arena, file->text)));
    return name;
}

/* NULL when the trial has no listing, or the page no room for it. */
static struct page_listing *add_listing(struct code_writer *writer, const struct result *result) {
    struct page_listing *shown =
        result->listing ? map_get(&writer->listings, result->listing) : NULL;
    if (!shown || shown->name || writer->out->size - writer->start > LISTING_BYTES)
        return shown && shown->name ? shown : NULL;
    struct arena *arena = writer->out->arena, *scratch = arena_create();
    const struct listing *listing = shown->listing;
    shown->result = result;
    shown->name = arena_printf(arena, "listing-%zu", json_object_size(writer->names));
    shown->sides[0] = diff_side_of(arena, listing, false);
    shown->sides[1] = diff_side_of(arena, listing, true);
    json_t *files = json_array();
    FOR_EACH (file, listing->files)
        json_array_append_new(files, json_string(add_source(writer, file)));
    json_object_set_new(writer->names, listing->id, json_string(shown->name));
    add_data(writer->out, shown->name,
             json_pack("{so so s[oo]}", "note", string_json(scratch, listing->note), "files", files,
                       "forms", form_json(scratch, shown, false), form_json(scratch, shown, true)));
    arena_destroy(scratch);
    return shown;
}

static void add_changes(json_t *changes, const struct page_listing *own,
                        const struct page_listing *other) {
    struct arena *scratch = arena_create();
    struct text marks[2] = {{.arena = scratch}, {.arena = scratch}};
    bool is_same = diff_is_same_code((const struct result *[]){own->result, other->result});
    for (size_t is_ptx = is_same; is_ptx < 2; is_ptx++) {
        struct diff_lines lines = diff_lines_of(scratch, own->sides[is_ptx], other->sides[is_ptx]);
        FOR_EACH (line, lines)
            text_add(&marks[is_ptx], line->is_changed ? "1" : "0");
    }
    json_object_set_new(changes, arena_printf(scratch, "%s %s", own->name, other->name),
                        json_pack("[ss]", text_string(&marks[0]), text_string(&marks[1])));
    arena_destroy(scratch);
}

static void add_case(struct code_writer *writer, const struct ranking *ranking) {
    LIST(const struct page_listing *) all = {0};
    for (int baselines = 1; baselines >= 0; baselines--)
        FOR_EACH (trial, ranking->trials) {
            struct page_listing *shown = !baselines || trial->result->is_baseline
                                             ? add_listing(writer, trial->result)
                                             : NULL;
            if (shown && shown->last_case != ranking->trials.items->result) {
                shown->last_case = ranking->trials.items->result;
                LIST_ADD(writer->out->arena, all, shown);
            }
        }
    for (size_t i = 0; i < all.count && i * all.count < MOST_PAIRS; i++)
        for (size_t k = i + 1; k < all.count; k++) {
            add_changes(writer->changes, all.items[i], all.items[k]);
            add_changes(writer->changes, all.items[k], all.items[i]);
        }
}

static void add_all_data(struct text *out, const struct results *results) {
    struct arena *arena = out->arena;
    struct results lean = *results;
    lean.listings.count = 0;
    struct blob json = results_to_json(arena, &lean);
    open_data(out, "results");
    append_json(json.data, json.size, out);
    text_add(out, "</script>\n");
    struct document document =
        overview_of(arena, results, (struct overview_options){.all = true, .standalone = true});
    add_data(out, "document", json_from_layout(&document_layout, &document));

    struct code_writer writer = {.out = out,
                                 .start = out->size,
                                 .listings.arena = arena,
                                 .files.arena = arena,
                                 .names = json_object(),
                                 .changes = json_object()};
    FOR_EACH (listing, results->listings) {
        struct page_listing *shown = NEW(arena, struct page_listing);
        shown->listing = listing;
        map_put(&writer.listings, listing->id, shown);
    }
    json_t *rankings = json_array();
    struct rankings cases = ranking_of_each_case(arena, results);
    FOR_EACH (ranking, cases) {
        json_array_append_new(rankings, ranking_json(results, ranking));
        add_case(&writer, ranking);
    }
    add_data(out, "rankings", rankings);
    add_data(out, "listings", writer.names);
    add_data(out, "changes", writer.changes);
}

static void fill_slot(struct text *out, const char *slot, const struct results *results) {
    if (text_equal(slot, "title"))
        add_text(out, results->experiment.name);
    else if (text_equal(slot, "answer"))
        add_text(out, summary_of_results(out->arena, results));
    else if (text_equal(slot, "style"))
        text_add(out, embedded_text("report/page/page.css"));
    else if (text_equal(slot, "data"))
        add_all_data(out, results);
    else
        for (size_t i = 0; i < COUNT_OF(scripts); i++)
            text_add(out, embedded_text(arena_printf(out->arena, "report/page/%s.js", scripts[i])));
}

struct blob html_write(struct arena *arena, const struct results *results) {
    struct text out = {.arena = arena};
    const char *rest = embedded_text("report/page/page.html");
    for (const char *slot; (slot = strstr(rest, "{{"));) {
        size_t size = strcspn(slot + 2, "}");
        text_append(&out, rest, (size_t)(slot - rest));
        fill_slot(&out, arena_copy(arena, slot + 2, size), results);
        rest = slot + size + 4;
    }
    text_add(&out, rest);
    return text_blob(&out);
}
