#include "engine/listings.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/parallel.h"
#include "engine/builds.h"
#include "engine/jit.h"
#include "inspect/disassemble.h"
#include "inspect/image.h"

enum { MOST_LISTINGS = 128 };

/* One build's text in the making, on a thread and in an arena of its own. */
struct page {
    struct item *item;
    struct artifact *with_lines;
    struct listing_input input;
    struct arena *arena;
    struct listing listing;
    const char *sass;
    struct error err;
    bool ok;
};

struct pages {
    LIST_FIELDS(struct page);
};

static bool is_built(const struct item *item) {
    return item->build && item->build->program.image.data;
}

static int by_interest(const void *a, const void *b) {
    const struct result *first = (*(struct item *const *)a)->result,
                        *second = (*(struct item *const *)b)->result;
    double keys[2] = {first->is_baseline ? 0
                      : first->run       ? first->run->ns
                                         : INFINITY,
                      second->is_baseline ? 0
                      : second->run       ? second->run->ns
                                          : INFINITY};
    return keys[0] != keys[1] ? (keys[0] < keys[1] ? -1 : 1) : (int)(first->index - second->index);
}

/* A page for each build, baselines first and then the fastest. */
static struct pages choose_pages(struct run *run) {
    struct items items = {(struct item **)arena_copy(run->arena, run->items.items,
                                                     run->items.count * sizeof *run->items.items),
                          run->items.count};
    struct map seen = {run->arena};
    struct pages pages = {0};
    qsort(items.items, items.count, sizeof *items.items, by_interest);
    FOR_EACH (item, items)
        if (is_built(*item) && !map_get(&seen, (*item)->build->job.key)) {
            map_put(&seen, (*item)->build->job.key, *item);
            LIST_ADD(run->arena, pages, {*item});
        }
    return pages;
}

static bool build_with_lines(struct run *run, struct pages pages) {
    struct jobs jobs = {0};
    FOR_EACH (page, pages) {
        const struct job *timed = &page->item->build->job;
        struct build_request request = timed->request;
        request.purpose = BUILD_LINES;
        if (timed->compiler)
            page->with_lines = builds_request(run, timed->compiler, &request, &jobs);
    }
    return builds_make(run, jobs);
}

/* The cubin with lines is listed only if it is the very code that was timed. */
static bool choose_input(struct run *run, struct session *jit, struct page *page) {
    const struct artifact *timed = page->item->build;
    const struct build *build = timed->job.build,
                       *lines = page->with_lines ? page->with_lines->job.build : NULL;
    const struct build_request *request = &timed->job.request;
    page->input = (struct listing_input){build->kind == IMAGE_PTX ? build->image : build->ptx,
                                         timed->cubin,
                                         build->symbols,
                                         request->name,
                                         lines ? request->source : (struct blob){0},
                                         request->folder};
    if (!lines || lines->failure)
        return true;
    struct machine_code_reply reply = {.cubin = lines->image};
    struct failure *failure;
    struct program program = {lines->image, lines->kind};
    if (timed->jit && timed->cubin.size && !jit_compile(run, jit, &program, true, &reply, &failure))
        return false;
    const struct code *code =
        build->code ? image_code(run->arena, reply.cubin, lines->symbols, NULL, &page->err) : NULL;
    bool same = code && text_equal(code->hash, build->code->hash);
    if (same)
        page->input.cubin = reply.cubin;
    if (text_equal(text_join(run->arena, lines->symbols, " "),
                   text_join(run->arena, build->symbols, " ")) ||
        same || !build->code) {
        page->input.ptx = lines->kind == IMAGE_PTX ? lines->image : lines->ptx;
        page->input.symbols = lines->symbols;
    }
    return true;
}

static void make_listing(void *pages, size_t index) {
    struct page *page = (struct page *)pages + index;
    page->arena = arena_create();
    page->ok = listing_make(page->arena, &page->input, &page->listing, &page->err);
}

bool listings_add(struct run *run) {
    struct pages pages = choose_pages(run);
    if (pages.count > MOST_LISTINGS && run->options->note)
        run->options->note(
            "listing only 128 builds, the baselines and the fastest; --only chooses others");
    pages.count = pages.count < MOST_LISTINGS ? pages.count : MOST_LISTINGS;
    struct session jit = {0};
    bool ok = build_with_lines(run, pages);
    FOR_EACH (page, pages)
        ok = ok && choose_input(run, &jit, page);
    session_end_aside(&jit);
    if (!ok)
        return false;
    run_progress(run, "disassembling %zu builds", pages.count);
    parallel_for(pages.count, builds_parallelism(run->options, &run->plan->measure), make_listing,
                 pages.items);
    FOR_EACH (page, pages) {
        page->listing.id = page->item->build->listing = page->item->build->job.key;
        if (page->ok)
            LIST_ADD(run->arena, run->results->listings,
                     *(struct listing *)layout_copy(run->arena, &listing_layout, &page->listing));
        ok = ok && (page->ok || error_interrupted(run->err));
        arena_destroy(page->arena);
    }
    FOR_EACH (item, run->items)
        (*item)->result->listing = ok && (*item)->build ? (*item)->build->listing : NULL;
    return ok;
}

static void disassemble(void *pages, size_t index) {
    struct page *page = (struct page *)pages + index;
    struct blob cubin = page->item->build->cubin;
    page->arena = arena_create();
    page->sass = cubin.size ? listing_disassemble(page->arena, cubin, &page->err) : NULL;
    page->ok = page->sass || !cubin.size;
}

/* The trial's name, made safe and unique as a file's. */
static const char *file_stem(struct run *run, struct map *taken, const struct item *item) {
    const struct trial *trial = item->trial;
    char *stem = arena_printf(
        run->arena, "%.100s%s%.100s", trial->name, run->plan->case_count > 1 ? "_" : "",
        run->plan->case_count > 1 ? pairs_join(run->arena, trial->case_params, "_") : "");
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == stem || !strchr("=-+.", *at)))
            *at = '_';
    const char *unique = stem;
    for (int copy = 2; map_get(taken, unique); copy++)
        unique = arena_printf(run->arena, "%s_%d", stem, copy);
    map_put(taken, unique, item);
    return path_join(run->arena, run->options->keep, unique);
}

static bool keep_item(struct run *run, const char *stem, const struct item *item,
                      const char *sass) {
    const struct build *build = item->build->job.build;
    const char *log = build->figures.log;
    const struct {
        const char *ending;
        struct blob bytes;
    } files[] = {{"ptx", build->kind == IMAGE_PTX ? build->image : build->ptx},
                 {"cubin", item->build->cubin},
                 {"sass", {sass, sass ? strlen(sass) : 0}},
                 {"log", {log, log ? strlen(log) : 0}}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = arena_printf(run->arena, "%s.%s", stem, files[i].ending);
        bool is_input =
            pairs_get(run->results->experiment.sources, path_absolute(run->arena, path));
        bool is_log = i == COUNT_OF(files) - 1 && item->build->job.compiler;
        if ((files[i].bytes.size || is_log) && !is_input &&
            !file_write(path, files[i].bytes, run->err))
            return false;
    }
    return true;
}

bool listings_keep(struct run *run) {
    struct pages pages = choose_pages(run);
    struct map texts = {run->arena}, taken = {run->arena};
    const char *problem = NULL;
    run_progress(run, "disassembling %zu builds", pages.count);
    parallel_for(pages.count, builds_parallelism(run->options, &run->plan->measure), disassemble,
                 pages.items);
    FOR_EACH (page, pages) {
        map_put(&texts, page->item->build->job.key, page->sass);
        problem = page->ok ? problem : page->err.message;
    }
    bool ok = !process_interrupted() || error_interrupted(run->err);
    if (ok && problem && run->options->note)
        run->options->note(arena_printf(run->arena, "no SASS was kept: %s", problem));
    FOR_EACH (item, run->items)
        if (ok && (*item)->build && (*item)->build->job.build)
            ok = keep_item(run, file_stem(run, &taken, *item), *item,
                           map_get(&texts, (*item)->build->job.key));
    FOR_EACH (page, pages)
        arena_destroy(page->arena);
    return ok;
}
