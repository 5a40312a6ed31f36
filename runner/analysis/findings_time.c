/* Rules about loading and running. A figure that was not measured is NaN, and fails every test. */
#include <inttypes.h>
#include <math.h>

#include "analysis/findings_rules.h"
#include "analysis/verdict.h"
#include "base/units.h"

static const char *duration(const struct subject *subject, double ns) {
    return units_duration(subject->arena, ns);
}

static const char *factor(const struct subject *subject, double larger, double smaller) {
    return units_factor(subject->arena, larger / smaller);
}

static void say_native_arch(struct subject *subject) {
    if (subject->gpu)
        finding_say(subject, "sm_%" PRId64, subject->gpu->capability);
    else
        finding_say(subject, "the GPU's own sm_XX");
}

bool finding_jit(struct subject *subject) {
    const struct result *result = subject->result, *cubin = subject->cubin_trial;
    const struct trial_settings *settings = &result->settings;
    if (!subject->gpu && result->status == STATUS_COMPILED && !result->code && settings->arch &&
        text_starts(settings->arch, "compute_")) {
        finding_say(subject,
                    "this is PTX, which the driver compiles at load, so without a GPU there "
                    "is no machine code to compare.");
        return finding_suggest_diff(subject);
    }
    if (!result->load || !result->load->jit || settings->jit_cache == WARMTH_WARM)
        return false;
    if (settings->module)
        finding_say(subject, "the module has no machine code for this GPU, so ");
    finding_say(subject, "the driver compiled PTX at load, in %s",
                duration(subject, result->load->ns));
    if (subject->baseline && subject->baseline->load && !subject->baseline->load->jit)
        cubin = subject->baseline;
    if (cubin && cubin->load->ns > 0 && result->load->ns > cubin->load->ns)
        finding_say(subject, ": %s %s's load time",
                    factor(subject, result->load->ns, cubin->load->ns), cubin->variant);
    finding_say(subject, ". Build for ");
    say_native_arch(subject);
    finding_say(subject, " to avoid it.");
    return true;
}

bool finding_jit_cache(struct subject *subject) {
    const struct result *result = subject->result;
    const struct trial_settings *settings = &result->settings;
    if (!result->load || !result->load->jit || settings->jit_cache != WARMTH_WARM)
        return false;
    const struct result *cold =
        finding_twin(subject, settings->launch, settings->loading, WARMTH_COLD);
    finding_say(subject, "with the driver's JIT cache warm, this PTX loads in %s",
                duration(subject, result->load->ns));
    if (!cold) {
        finding_say(subject, ". `jit_cache: cold` shows what a cache miss costs.");
        return true;
    }
    finding_say(subject,
                "; a cache miss (%s) takes %s. A new machine, container or driver misses, "
                "so ship machine code for ",
                cold->variant, duration(subject, cold->load->ns));
    say_native_arch(subject);
    finding_say(subject, " too.");
    return true;
}

/* What a program pays when it first uses a kernel of a module that it has already loaded. */
static double first_use_ns(const struct result *result) {
    return result->load->lookup_ns + (result->first_launch ? result->first_launch->ns : 0);
}

bool finding_lazy_loading(struct subject *subject) {
    const struct result *lazy = subject->result;
    if (!lazy->load || lazy->load->loading != LOADING_LAZY)
        return false;
    const struct result *eager =
        finding_twin(subject, lazy->settings.launch, LOADING_EAGER, lazy->settings.jit_cache);
    /* These are single samples, so only a large difference counts. */
    if (!eager || eager->load->loading != LOADING_EAGER ||
        !(lazy->load->lookup_ns > 3 * eager->load->lookup_ns ||
          first_use_ns(lazy) > 3 * first_use_ns(eager)))
        return false;
    finding_say(subject,
                "lazy loading moved work to the kernel's first use: looking it up took %s "
                "against %s for %s",
                duration(subject, lazy->load->lookup_ns), duration(subject, eager->load->lookup_ns),
                eager->variant);
    if (lazy->first_launch && eager->first_launch)
        finding_say(subject, ", and its first launch %s against %s",
                    duration(subject, lazy->first_launch->ns),
                    duration(subject, eager->first_launch->ns));
    finding_say(subject, ". Launch once before timing, or set CUDA_MODULE_LOADING=EAGER.");
    return true;
}

bool finding_startup(struct subject *subject) {
    static const struct {
        enum phase phase;
        const char *name;
    } parts[] = {{PHASE_INIT, "cuInit"},
                 {PHASE_CONTEXT, "creating the context"},
                 {PHASE_COMPILE, "compiling"},
                 {PHASE_LOAD, "loading"}};
    const struct result *result = subject->result;
    if (!result->startup || !result->run || !(result->run->ns > 0))
        return false;
    const struct estimate *phases = result->startup->phases;
    double total = 0, most_ns = 0;
    const char *most = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        double ns = phases[parts[i].phase].ns;
        total += ns > 0 ? ns : 0;
        most = ns > most_ns ? parts[i].name : most;
        most_ns = fmax(most_ns, ns);
    }
    if (total < 2 * result->run->ns)
        return false;
    finding_say(subject,
                "start-up outweighs the work: the %s before anything can run are worth %.0f "
                "%s, and %s alone takes %s. Do more work in each process.",
                duration(subject, total), total / result->run->ns,
                result->settings.steps ? "runs of the pipeline" : "launches", most,
                duration(subject, most_ns));
    return true;
}

/* The traced time of a pipeline's transfers, when they fill half of its run; else 0. */
static double dominant_transfer_ns(const struct run_figures *run, double *steps_ns) {
    double transfer_ns = 0;
    *steps_ns = 0;
    FOR_EACH (step, run->steps) {
        *steps_ns += step->total_ns;
        if (step->kind == STEP_UPLOAD || step->kind == STEP_DOWNLOAD)
            transfer_ns += step->total_ns;
    }
    return transfer_ns >= *steps_ns / 2 && transfer_ns >= run->ns / 2 ? transfer_ns : 0;
}

bool finding_transfers(struct subject *subject) {
    const struct run_figures *run = subject->result->run;
    double steps_ns = 0, transfer_ns = run ? dominant_transfer_ns(run, &steps_ns) : 0;
    if (!(transfer_ns > 0))
        return false;
    finding_say(subject,
                "transfers dominate: they take %s, %.0f%% of its steps' time. Keep data on "
                "the GPU between steps, and transfer from pinned memory.",
                duration(subject, transfer_ns), transfer_ns / steps_ns * 100);
    return true;
}

static bool is_clearly_faster(const struct result *a, const struct result *b) {
    return a->run && b->run && a->run->ns > 0 && a->run->ci_ns[1] < b->run->ci_ns[0];
}

bool finding_launch_bound(struct subject *subject) {
    const struct result *result = subject->result;
    const struct trial_settings *settings = &result->settings;
    const struct run_figures *run = result->run;
    double steps_ns;
    if (!run || settings->steps < 2 || settings->launch == LAUNCH_GRAPH ||
        !(run->idle_share >= 0.3) || dominant_transfer_ns(run, &steps_ns) > 0)
        return false;
    finding_say(subject,
                "it is launch-bound: the GPU is idle %.0f%% of the time, since a step runs "
                "for %s on average and one starts every %s.",
                run->idle_share * 100, duration(subject, run->busy_ns / (double)settings->steps),
                duration(subject, run->ns / (double)settings->steps));
    const struct result *graph =
        finding_twin(subject, LAUNCH_GRAPH, settings->loading, settings->jit_cache);
    if (!graph || !graph->run)
        finding_say(subject, " Try `launch: graph`, or fewer and larger kernels.");
    else if (is_clearly_faster(graph, result))
        finding_say(subject, " As a graph (%s) it is %s faster.", graph->variant,
                    factor(subject, run->ns, graph->run->ns));
    else
        finding_say(subject, " A graph (%s) is not clearly faster; try fewer and larger kernels.",
                    graph->variant);
    return true;
}

bool finding_graph(struct subject *subject) {
    const struct result *result = subject->result;
    const struct trial_settings *settings = &result->settings;
    if (!result->run || settings->launch != LAUNCH_GRAPH || !(result->run->graph_build_ns > 0))
        return false;
    const struct result *stream =
        finding_twin(subject, LAUNCH_STREAM, settings->loading, settings->jit_cache);
    if (!stream || !is_clearly_faster(result, stream))
        return false;
    double saved_ns = stream->run->ns - result->run->ns;
    double runs = ceil(result->run->graph_build_ns / saved_ns);
    finding_say(
        subject,
        "the graph saves %s a run over %s and took %s to build, so it has paid after %.0f run%s.",
        duration(subject, saved_ns), stream->variant,
        duration(subject, result->run->graph_build_ns), runs, units_plural(runs));
    return true;
}

bool finding_bandwidth(struct subject *subject) {
    const struct run_figures *run = subject->result->run;
    if (!run || !(run->peak_share >= 0.8) || subject->result->status == STATUS_WRONG ||
        check_is_doubtful(subject->result->check))
        return false;
    finding_say(subject, "it moves %.0f GB/s, %.0f%% of the memory's peak", run->gb_per_s,
                run->peak_share * 100);
    if (subject->result->settings.cache == WARMTH_WARM)
        finding_say(subject, ", but with a warm L2 not all of that need come from memory. Compare "
                             "with `cache: cold`.");
    else if (run->peak_share > 1)
        finding_say(subject, ", so some of those bytes never reach memory. Check `work`, and try "
                             "buffers much larger than L2.");
    else if (subject->gpu &&
             subject->result->settings.work_bytes < 8 * (double)subject->gpu->l2_bytes)
        finding_say(subject, ", though some of its output may still be in L2 when it ends. Confirm "
                             "that with buffers ten times L2's size.");
    else
        finding_say(subject, ". Little is left for compile options to gain; move fewer bytes.");
    return true;
}

bool finding_few_blocks(struct subject *subject) {
    const struct result *result = subject->result;
    const int64_t *grid = result->settings.grid;
    double blocks = (double)grid[0] * (double)grid[1] * (double)grid[2];
    if (!subject->gpu || !result->run || result->settings.steps > 0 || blocks < 1 ||
        blocks >= (double)subject->gpu->sm_count)
        return false;
    finding_say(subject,
                "%s cannot fill this GPU's %" PRId64 " multiprocessors. Use smaller blocks "
                "or a larger problem.",
                finding_count(subject, (int64_t)blocks, "block"), subject->gpu->sm_count);
    return true;
}

bool finding_disturbed(struct subject *subject) {
    const struct run_figures *run = subject->result->run;
    if (!run || !(run->disturbed > 0))
        return false;
    finding_say(subject,
                "%s of its samples were taken while another process used the GPU, so its "
                "time may be too long. Run it again when nvidia-smi lists no other.",
                run->disturbed < (double)run->samples_ns.count ? "some" : "all");
    return true;
}

bool finding_two_modes(struct subject *subject) {
    const struct run_figures *run = subject->result->run;
    struct modes modes;
    if (!run || !stats_modes(run->samples_ns,
                             fmax(verdict_least_gap_ns(run->timer_step_ns),
                                  subject->results->experiment.threshold * run->ns),
                             &modes))
        return false;
    finding_say(subject,
                "its times fall in two groups, near %s (%.0f%% of %zu samples) and %s. A median "
                "can jump from one to the other; the average is %s ±%.1f%%.",
                duration(subject, modes.low), modes.low_share * 100, run->samples_ns.count,
                duration(subject, modes.high), duration(subject, modes.mean),
                modes.reach / modes.mean * 100);
    return true;
}

static bool is_undecided(const struct subject *subject) {
    const struct versus *versus = subject->result->versus;
    return subject->baseline && subject->baseline->run && subject->result->run &&
           versus->metric == METRIC_RUN && versus->verdict == VERDICT_UNCLEAR &&
           !isnan(versus->ratio) && !(versus->same_code && versus->same_launch);
}

/* The least difference that gets a verdict, when that is more than the threshold; else 0. */
static double coarse_resolution_ns(const struct subject *subject) {
    const struct run_figures *run = subject->result->run;
    double resolution_ns = fmax(RESOLUTION_NS, run->timer_step_ns);
    bool is_coarse = resolution_ns > subject->results->experiment.threshold * run->ns;
    bool is_at_limit = run->stopped == STOPPED_PRECISE || run->stopped == STOPPED_RESOLUTION;
    return is_coarse && is_at_limit ? resolution_ns : 0;
}

bool finding_too_short(struct subject *subject) {
    if (!is_undecided(subject) || coarse_resolution_ns(subject) == 0)
        return false;
    finding_say(subject,
                "at %s it is too short to tell from %s's %s, since times are resolved to "
                "about %s. Use a larger problem.",
                duration(subject, subject->result->run->ns), subject->baseline->variant,
                duration(subject, subject->baseline->run->ns),
                duration(subject, coarse_resolution_ns(subject)));
    return true;
}

bool finding_noisy(struct subject *subject) {
    if (!is_undecided(subject) || subject->result->run->stopped != STOPPED_MAX_TIME)
        return false;
    const struct versus *versus = subject->result->versus;
    finding_say(subject,
                "time ran out with its ratio to %s anywhere from %.2f to %.2f. Raise "
                "`measure: {max_time}`.",
                subject->baseline->variant, versus->ci[0], versus->ci[1]);
    return true;
}
