#include "report/html.h"

#include <math.h>
#include <string.h>

#include "analysis/summary.h"
#include "base/embedded.h"
#include "base/map.h"
#include "base/unicode.h"
#include "model/json.h"
#include "report/overview.h"

/* Past this a page is slow to open, so the code of the slowest trials is left out. */
enum { LISTING_BYTES = 16 << 20 };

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
    return text ? json_string(unicode_repair(arena, (struct blob){text, strlen(text)}))
                : json_null();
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
struct shelf {
    struct text *out;
    size_t start;
    struct map waiting; /* by id, the listings that are not on the page yet */
    struct map files;   /* by text, the name of a source's element */
    json_t *names;      /* by id, the name of a listing's element */
};

static json_t *lines_json(struct arena *arena, struct listing_lines lines) {
    json_t *array = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(array, json_pack("[oII]", string_json(arena, line->text),
                                               (json_int_t)line->file, (json_int_t)line->line));
    return array;
}

static const char *add_source(struct shelf *shelf, const struct listing_file *file) {
    struct arena *arena = shelf->out->arena;
    const char *name = map_get(&shelf->files, file->text);
    if (name)
        return name;
    name = arena_printf(arena, "source-%zu", shelf->files.count);
    map_put(&shelf->files, file->text, name);
    add_data(shelf->out, name,
             json_pack("{so so}", "path", string_json(arena, file->path), "text",
                       string_json(arena, file->text)));
    return name;
}

static void add_listing(struct shelf *shelf, const struct result *result) {
    const struct listing *listing =
        result->listing ? map_get(&shelf->waiting, result->listing) : NULL;
    if (!listing || shelf->out->size - shelf->start > LISTING_BYTES)
        return;
    map_put(&shelf->waiting, listing->id, NULL);
    struct arena *scratch = arena_create();
    json_t *files = json_array();
    FOR_EACH (file, listing->files)
        json_array_append_new(files, json_string(add_source(shelf, file)));
    const char *name = arena_printf(scratch, "listing-%zu", json_object_size(shelf->names));
    json_object_set_new(shelf->names, listing->id, json_string(name));
    add_data(shelf->out, name,
             json_pack("{so so so so}", "note", string_json(scratch, listing->note), "files", files,
                       "ptx", lines_json(scratch, listing->ptx), "sass",
                       lines_json(scratch, listing->sass)));
    arena_destroy(scratch);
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

    struct shelf shelf = {out, out->size, {.arena = arena}, {.arena = arena}, json_object()};
    FOR_EACH (listing, results->listings)
        map_put(&shelf.waiting, listing->id, listing);
    json_t *rankings = json_array();
    for (size_t first = 0; first < results->results.count;) {
        struct ranking ranking = ranking_of(arena, results, ranking_case(results, first));
        json_array_append_new(rankings, ranking_json(results, &ranking));
        first += ranking.trials.count;
        FOR_EACH (trial, ranking.trials)
            if (trial->result->is_baseline && ranking.baseline)
                add_listing(&shelf, trial->result);
        FOR_EACH (trial, ranking.trials)
            add_listing(&shelf, trial->result);
    }
    add_data(out, "rankings", rankings);
    add_data(out, "listings", shelf.names);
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
