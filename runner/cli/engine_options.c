#include "cli/engine_options.h"

#include "cli/console.h"

#define QUIET_NS 500e6
#define PROGRESS_INTERVAL_NS 50e6

const struct option experiment_options[] = {
    {"set", "KEY=VALUE", "Change a setting, param or define for this run: n=2**20, arch=sm_80.",
     true},
    {NULL},
};

const struct option machine_options[] = {
    {"device", "N", "Use this GPU, counted from 0."},
    {"no-gpu", NULL, "Only compile and compare the code, even if there is a GPU."},
    {"require-gpu", NULL, "Exit with status 3 if there is no GPU."},
    {"jobs", "N", "Compile this many builds at once. Default: the cores, as memory allows."},
    {"fresh", NULL, "Compile again, ignoring cached builds."},
    {NULL},
};

struct experiment *experiment_from_arguments(struct arena *arena, const struct arguments *arguments,
                                             struct error *err) {
    return experiment_read(arena, arguments->operands.items[0], option_values(arguments, "set"),
                           err);
}

static void show_note(const char *text) {
    console_note("jitscope: %s", text);
}

/* A short run shows none. */
static void show_progress(const char *text, double elapsed_ns) {
    static double shown_ns;
    if (elapsed_ns < QUIET_NS ||
        (elapsed_ns >= shown_ns && elapsed_ns < shown_ns + PROGRESS_INTERVAL_NS))
        return;
    shown_ns = elapsed_ns;
    console_progress(text);
}

bool engine_options_from_arguments(const struct arguments *arguments,
                                   struct engine_options *options, struct error *err) {
    int64_t jobs = 0;
    *options = (struct engine_options){
        .no_gpu = option_value(arguments, "no-gpu"),
        .require_gpu = option_value(arguments, "require-gpu") || option_value(arguments, "device"),
        .fresh = option_value(arguments, "fresh"),
        .note = show_note,
        .progress = show_progress,
    };
    if (options->no_gpu && options->require_gpu)
        return error_input(err, "--no-gpu cannot go with --%s",
                           option_value(arguments, "device") ? "device" : "require-gpu");
    if (!option_integer(arguments, "device", 0, 1023, &options->device, err) ||
        !option_integer(arguments, "jobs", 1, 256, &jobs, err))
        return false;
    options->jobs = (size_t)jobs;
    return true;
}
