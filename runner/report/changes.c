#include "report/changes.h"

#include <assert.h>
#include <math.h>

#include "base/units.h"

enum { MANY_TRIALS = 12 };

static struct cell change_cell(struct arena *arena, const struct time_change *change) {
    const char *percent =
        isnan(change->ratio) ? "?" : arena_printf(arena, "%+.1f%%", change->ratio * 100 - 100);
    if (change->unjudged)
        return cell_of(arena_printf(arena, "no verdict: %s", change->unjudged), TONE_QUIET);
    if (change->verdict == VERDICT_SAME)
        return cell_plain("unchanged");
    if (change->verdict == VERDICT_UNCLEAR)
        return cell_of(arena_printf(arena, "within noise (%s)", percent), TONE_DOUBT);
    return cell_keyed(isnan(change->ratio) ? verdict_names[change->verdict]
                                           : columns_ratio(arena, change->ratio),
                      change->verdict == VERDICT_SLOWER ? TONE_BAD : TONE_GOOD, change->ratio);
}

static struct cell status_cell(struct arena *arena, const struct result *result) {
    return cell_plain(result ? text_blank(arena, status_names[result->status], "_") : "absent");
}

static struct cell fate_cell(const struct match *match) {
    if (!match->before || !match->after)
        return cell_of(match->after ? "added" : "removed", TONE_DOUBT);
    if (match->newly_fails)
        return cell_of("newly fails", TONE_BAD);
    if (status_is_failure(match->after->status))
        return cell_of("still fails", TONE_DOUBT);
    return cell_plain("");
}

static void add_match(struct arena *arena, struct table *table, const struct match *match,
                      bool only_moved) {
    const struct result *result = match->after ? match->after : match->before;
    struct cell name = cell_plain(result->variant), blank = cell_plain("");
    size_t first = table_rows(table);
    bool status_changed =
        !match->before || !match->after || match->before->status != match->after->status;
    if (status_changed || (!only_moved && status_is_failure(result->status)))
        table_add_row(arena, table, name, cell_plain("status"), status_cell(arena, match->before),
                      status_cell(arena, match->after), fate_cell(match));
    FOR_EACH (change, match->changes)
        if (!only_moved || compare_moved(change))
            table_add_row(arena, table, table_rows(table) > first ? blank : name,
                          cell_plain(text_blank(arena, change->figure, "_")),
                          cell_duration(arena, change->before_ns),
                          cell_duration(arena, change->after_ns), change_cell(arena, change));
}

static struct cell samples_cell(struct arena *arena, double before_ns, double after_ns) {
    if (isnan(before_ns) && isnan(after_ns))
        return cell_plain(NULL);
    return cell_plain(arena_printf(arena, "%s to %s", units_duration(arena, before_ns),
                                   units_duration(arena, after_ns)));
}

static void add_samples(struct arena *arena, struct table *table, const struct match *match) {
    const struct result *a = match->before, *b = match->after;
    if (!a || !b || !(a->compile || b->compile || a->load || b->load))
        return;
    struct cell compile =
        samples_cell(arena, a->compile ? a->compile->ns : NAN, b->compile ? b->compile->ns : NAN);
    compile.cached = (a->compile && a->compile->cached) || (b->compile && b->compile->cached);
    table_add_row(arena, table, cell_plain(b->variant), compile,
                  samples_cell(arena, a->load ? a->load->ns : NAN, b->load ? b->load->ns : NAN),
                  samples_cell(arena, a->first_launch ? a->first_launch->ns : NAN,
                               b->first_launch ? b->first_launch->ns : NAN));
}

static void add_cases(struct arena *arena, struct document *document,
                      const struct comparison *comparison, bool only_moved) {
    const struct match *end = comparison->matches.items + comparison->matches.count;
    for (const struct match *match = comparison->matches.items; match && match < end;) {
        const struct result *first = match->after ? match->after : match->before;
        struct table *table = table_new(arena, "variant", "figure", ">before", ">after", "change");
        struct table *samples =
            table_new(arena, "one process, no verdict", ">compile", ">load", ">first launch");
        for (; match < end && results_same_case(first, match->after ? match->after : match->before);
             match++) {
            add_match(arena, table, match, only_moved);
            if (!only_moved)
                add_samples(arena, samples, match);
        }
        struct section section = {.title = comparison->after->experiment.name,
                                  .subject = pairs_join(arena, first->case_params, " ")};
        section_add_table(arena, &section, "changes", table);
        section_add_table(arena, &section, "samples", samples);
        if (section.blocks.count)
            LIST_ADD(arena, document->sections, section);
    }
}

static void add_differences(struct arena *arena, struct section *section,
                            const struct comparison *comparison) {
    struct table *table = table_new(arena, "what differed", "before", "after", "in");
    FOR_EACH (difference, comparison->differences) {
        const char *where = !difference->trial ? ""
                            : difference->trials == 1
                                ? difference->trial
                                : arena_printf(arena, "%s (%zu trials differ)", difference->trial,
                                               difference->trials);
        table_add_row(arena, table, cell_plain(difference->name), cell_plain(difference->before),
                      cell_plain(difference->after), cell_of(where, TONE_QUIET));
    }
    section_add_table(arena, section, "differences", table);
    if (!comparison->differences.count)
        section_add_text(
            arena, section, "note", TONE_PLAIN,
            "Both record the same machine, compiler, options, sources and machine code.");
    if (comparison->causes > 1)
        section_add_text(arena, section, "warning", TONE_DOUBT,
                         arena_printf(arena,
                                      "This comparison is not controlled: %zu things changed at "
                                      "once, so no one of them can be blamed.",
                                      comparison->causes));
}

static void add_count(struct arena *arena, struct strings *parts, size_t count, const char *what) {
    if (count)
        strings_printf(arena, parts, "%zu %s", count, what);
}

/* "2 slower, 1 newly failing"; empty when nothing moved. */
static const char *count_moves(struct arena *arena, const struct comparison *comparison) {
    size_t slower = 0, faster = 0, failing = 0, mended = 0;
    FOR_EACH (match, comparison->matches) {
        bool is_slower = false, is_faster = false;
        FOR_EACH (change, match->changes) {
            is_slower |= change->decides && change->verdict == VERDICT_SLOWER;
            is_faster |= change->decides && change->verdict == VERDICT_FASTER;
        }
        slower += is_slower;
        faster += is_faster;
        failing += match->newly_fails;
        mended += match->before && match->after && status_is_failure(match->before->status) &&
                  match->after->status <= STATUS_COMPILED;
    }
    struct strings parts = {0};
    add_count(arena, &parts, slower, "slower");
    add_count(arena, &parts, faster, "faster");
    add_count(arena, &parts, failing, "newly failing");
    add_count(arena, &parts, mended, "no longer failing");
    return text_join(arena, parts, ", ");
}

static const char *outcome_of(struct arena *arena, const struct comparison *comparison) {
    const char *moves = count_moves(arena, comparison);
    size_t matched = comparison->matched, judged = comparison->judged, others = 0;
    FOR_EACH (match, comparison->matches)
        FOR_EACH (change, match->changes)
            others += compare_moved(change);
    struct text out = {.arena = arena};
    if (*moves)
        text_printf(&out, "Of %zu trial%s in both runs: %s.", matched,
                    units_plural((double)matched), moves);
    else if (judged)
        text_printf(&out, "Unchanged: %zu timed trial%s stayed within run-to-run noise.%s", judged,
                    units_plural((double)judged),
                    others ? " Start-up phases that the experiment does not judge did move." : "");
    else
        text_add(&out, "No trial has a time in both runs that can be judged.");
    if (comparison->lost_times)
        text_printf(&out, " %zu timed before had no time now.", comparison->lost_times);
    return text_string(&out);
}

static void add_gate(struct arena *arena, struct section *section,
                     const struct comparison *comparison, double limit) {
    size_t regressed = 0, doubtful = 0;
    FOR_EACH (match, comparison->matches) {
        regressed += compare_regressed(match, limit);
        FOR_EACH (change, match->changes)
            doubtful += change->decides && !compare_moved(change) && change->ratio > 1 + limit;
    }
    struct block *note = LIST_PUSH(arena, section->blocks);
    note->role = "gate";
    note->label = arena_printf(arena, "--fail-above %g%%", limit * 100);
    note->tone = regressed || !comparison->after->complete ? TONE_BAD
                 : doubtful || !comparison->judged         ? TONE_DOUBT
                                                           : TONE_GOOD;
    if (regressed)
        note->text =
            arena_printf(arena, "%s regressed.", units_count(arena, (int64_t)regressed, "trial"));
    else if (!comparison->after->complete)
        note->text = "failed, because the later run is unfinished.";
    else if (doubtful)
        note->text = arena_printf(arena,
                                  "no clear regression; %s rose by more than that, but not by more "
                                  "than noise can explain.",
                                  units_count(arena, (int64_t)doubtful, "figure"));
    else
        note->text =
            comparison->judged ? "no regression." : "no trial newly fails; speed was not judged.";
}

static void add_run(struct arena *arena, struct section *section, const char *side,
                    const char *name, const struct results *results) {
    const char *started = results->environment.started;
    const char *text =
        arena_printf(arena, "%s%s%s%s", name, started ? ", " : "", started ? started : "",
                     results->complete ? "" : ", incomplete");
    LIST_ADD(arena, section->blocks, {.role = "note", .label = side, .text = text});
    FOR_EACH (warning, results->warnings)
        LIST_ADD(arena, section->blocks,
                 {.role = "warning",
                  .label = arena_printf(arena, "%s, warning", side),
                  .text = *warning,
                  .tone = TONE_DOUBT});
}

struct document changes_document(struct arena *arena, const struct comparison *comparison,
                                 struct changes_options options) {
    struct document document = {0};
    struct section opening = {0}, closing = {0};
    add_run(arena, &opening, "before", options.before_name, comparison->before);
    add_run(arena, &opening, "after", options.after_name, comparison->after);
    add_differences(arena, &opening, comparison);
    LIST_ADD(arena, document.sections, opening);
    bool only_moved = !options.all && comparison->matches.count > MANY_TRIALS;
    add_cases(arena, &document, comparison, only_moved);
    if (only_moved)
        section_add_text(arena, &closing, "note", TONE_QUIET,
                         "Only what moved is listed; --all lists every figure.");
    section_add_text(arena, &closing, "answer", TONE_PLAIN, outcome_of(arena, comparison));
    if (!isnan(options.limit))
        add_gate(arena, &closing, comparison, options.limit);
    LIST_ADD(arena, document.sections, closing);
    return document;
}

static struct cell since_cell(struct arena *arena, const struct match *match) {
    if (match->before &&
        status_is_failure(match->before->status) != status_is_failure(match->after->status))
        return match->newly_fails ? cell_of("newly fails", TONE_BAD) : cell_plain("failed before");
    FOR_EACH (change, match->changes)
        if (change->decides && compare_moved(change)) {
            struct cell cell = change_cell(arena, change);
            if (!text_equal(change->figure, "run"))
                cell.text = arena_printf(arena, "%s %s", change->figure, cell.text);
            return cell;
        }
    return cell_plain(match->other_code && !match->after->run ? "code changed" : "");
}

struct column changes_column(struct arena *arena, const struct comparison *comparison,
                             struct rows rows) {
    struct column column = {.title = "since last run"};
    FOR_EACH (row, rows) {
        size_t index = (size_t)(*row - comparison->after->results.items);
        assert(comparison->matches.items[index].after == *row);
        LIST_ADD(arena, column.cells, since_cell(arena, &comparison->matches.items[index]));
    }
    return column;
}

const char *changes_note(struct arena *arena, const struct comparison *comparison) {
    const char *moves = count_moves(arena, comparison);
    if (!*moves)
        return NULL;
    struct strings names = {0};
    FOR_EACH (difference, comparison->differences)
        LIST_ADD(arena, names, difference->name);
    return arena_printf(arena, "Since the last run: %s. %s%s.", moves,
                        names.count ? "What differed: " : "Nothing that jitscope records differed",
                        text_join(arena, names, ", "));
}
