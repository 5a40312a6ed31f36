#include "analysis/problems.h"
#include "base/file.h"
#include "cli/console.h"
#include "engine/inventory.h"
#include "model/json.h"
#include "report/machine_text.h"

static const struct option doctor_options[] = {
    {"json", NULL, "Print JSON instead; or, given a FILE, write it there too."},
    {NULL},
};

static enum exit_status doctor(const struct arguments *arguments) {
    struct arena *arena = arguments->arena;
    struct error err;
    bool wants_json = option_value(arguments, "json");
    const char *path = arguments->operands.count ? arguments->operands.items[0] : "-";
    if (arguments->operands.count && !wants_json) {
        error_input(&err, "unexpected argument \"%s\"; did you mean --json %s?", path, path);
        return console_fail(&err);
    }
    const struct machine *machine = inventory_take(arena, &err);
    if (!machine)
        return console_fail(&err);
    struct blob json = json_to_text(arena, json_from_layout(&machine_layout, machine));
    if (!text_equal(path, "-") && !file_write(path, json, &err))
        return console_fail(&err);
    enum exit_status status = console_finish(
        wants_json && text_equal(path, "-") ? json.data : machine_text(arena, machine));
    return status == EXIT_OK && !problems_has_nvrtc(machine) ? EXIT_MACHINE_LACKS : status;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[--json [FILE]]",
    .max_operands = 1,
    .summary = "Show what this machine has, and what in its set-up would distort a measurement.",
    .about = "It changes nothing. It exits with status 3 only when there is no NVRTC.",
    .options = {doctor_options},
    .run = doctor,
};
