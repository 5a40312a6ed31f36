#include "cli/command.h"

extern const struct command run_command, check_command, init_command, diff_command, compare_command,
    report_command, merge_command, submit_command, doctor_command, schema_command;

const struct command *const commands[] = {
    &run_command,     &check_command,  &init_command,  &diff_command,
    &compare_command, &report_command, &merge_command, &submit_command,
    &doctor_command,  &schema_command, NULL,
};
