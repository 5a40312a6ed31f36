#include "report/phases.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_STEPS = 6 };

/* "98.1 ms ±2%": the margin reaches the interval's farther end. */
static struct cell estimate_cell(struct arena *arena, const struct estimate *estimate) {
    if (!estimate)
        return cell_plain(NULL);
    struct cell cell = cell_duration(arena, estimate->ns);
    double margin = fmax(estimate->ci_ns[1] - estimate->ns, estimate->ns - estimate->ci_ns[0]);
    if (!cell.text)
        return cell;
    const char *share =
        estimate->ns > 0 && !isnan(margin)
            ? arena_printf(arena, "±%.0f%%", ceil(margin / estimate->ns * 100 - 1e-6))
            : "";
    /* Padding keeps the times aligned; the sign takes two bytes. */
    cell.text = arena_printf(arena, "%s %*s", cell.text, *share ? 5 : 4, share);
    return cell;
}

static void add_startup_bars(struct arena *arena, struct section *section, struct rows rows) {
    static const char *const letters[PHASE_TOTAL] = {"i", "x", "c", "l", "a",
                                                     "u", "1", "2", "d", "f"};
    struct bars *chart = NEW(arena, struct bars);
    for (size_t phase = 0; phase < PHASE_TOTAL; phase++)
        LIST_ADD(arena, chart->parts,
                 {.name = letters[phase], .value = text_blank(arena, phase_names[phase], "_")});
    FOR_EACH (row, rows) {
        struct bar bar = {.name = (*row)->variant};
        for (size_t phase = 0; phase < PHASE_TOTAL; phase++)
            LIST_ADD(arena, bar.parts_ns, fmin(fmax((*row)->startup->phases[phase].ns, 0), 1e18));
        LIST_ADD(arena, chart->bars, bar);
    }
    LIST_ADD(arena, section->blocks, {.role = "bars", .bars = chart});
}

void phases_add_startup(struct arena *arena, struct section *section, struct rows rows) {
    struct rows started = {0};
    FOR_EACH (row, rows)
        if ((*row)->startup)
            LIST_ADD(arena, started, *row);
    if (!started.count)
        return;
    struct table *table = table_new(arena, "fresh process");
    FOR_EACH (row, started)
        LIST_ADD(arena, table->columns, {.title = (*row)->variant, .numeric = true});
    struct cell *cells = NEW_ARRAY(arena, struct cell, started.count + 1);
    for (size_t phase = 0; phase <= PHASE_COUNT; phase++) {
        bool whole = phase == PHASE_COUNT, measured = false;
        cells[0] = cell_plain(whole ? "exec to exit" : text_blank(arena, phase_names[phase], "_"));
        for (size_t i = 0; i < started.count; i++) {
            const struct result *result = started.items[i];
            cells[i + 1] =
                estimate_cell(arena, whole ? result->process : &result->startup->phases[phase]);
            measured |= cells[i + 1].text != NULL;
        }
        if (measured)
            table_add_cells(arena, table, cells, started.count + 1);
    }
    section_add_table(arena, section, "startup", table);
    add_startup_bars(arena, section, started);
}

static int by_total_time(const void *left, const void *right) {
    double a = fmax(((const struct step_figures *)left)->total_ns, 0);
    double b = fmax(((const struct step_figures *)right)->total_ns, 0);
    return (a < b) - (a > b);
}

static struct cell count_cell(struct arena *arena, int64_t count) {
    return cell_number(arena_printf(arena, "%" PRId64, count), count ? (double)count : NAN);
}

static void add_steps(struct arena *arena, struct table *table, const struct result *result,
                      bool all) {
    size_t count = result->run->steps.count, listed = count;
    struct step_figures *steps = result->run->steps.items;
    if (!all && count > LISTED_STEPS + 1) {
        steps = memcpy(NEW_ARRAY(arena, struct step_figures, count), steps, count * sizeof *steps);
        qsort(steps, count, sizeof *steps, by_total_time);
        listed = LISTED_STEPS;
    }
    struct cell name = cell_plain(result->variant), blank = cell_plain("");
    for (const struct step_figures *step = steps; step < steps + listed; step++)
        table_add_row(arena, table, step == steps ? name : blank, cell_plain(step->name),
                      cell_of(step_kind_names[step->kind], TONE_QUIET),
                      count_cell(arena, step->count), cell_duration(arena, step->ns),
                      cell_duration(arena, step->total_ns));
    if (listed < count) {
        const char *rest = arena_printf(arena, "%zu shorter steps (--all)", count - listed);
        table_add_row(arena, table, blank, cell_of(rest, TONE_QUIET), blank, blank, blank, blank);
    }
}

void phases_add_pipelines(struct arena *arena, struct section *section, struct rows rows,
                          bool all) {
    struct table *table = table_new(arena, "pipeline", "launch", ">steps", ">p95", ">host/launch",
                                    ">graph build", ">GPU busy", ">idle", "tracer");
    struct table *steps =
        table_new(arena, "traced pass", "step", "kind", ">times", ">each", ">in all");
    bool by_events = false;
    FOR_EACH (row, rows) {
        const struct run_figures *run = (*row)->run;
        if (!run || (run->timer != TIMER_HOST && !run->steps.count))
            continue;
        table_add_row(arena, table, cell_plain((*row)->variant),
                      cell_plain(launch_mode_names[(*row)->settings.launch]),
                      count_cell(arena, (*row)->settings.steps), cell_duration(arena, run->p95_ns),
                      cell_duration(arena, run->launch_ns),
                      cell_duration(arena, run->graph_build_ns), cell_duration(arena, run->busy_ns),
                      cell_percent(arena, run->idle_share), cell_of(run->tracer, TONE_QUIET));
        add_steps(arena, steps, *row, all);
        by_events |= text_equal(run->tracer, "events");
    }
    section_add_table(arena, section, "pipeline", table);
    section_add_table(arena, section, "steps", steps);
    if (by_events)
        section_add_text(arena, section, "tracer", TONE_QUIET,
                         "Events time the steps less exactly than CUPTI, and cannot see the gaps "
                         "between them.");
}
