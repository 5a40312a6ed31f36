#include "cli/command.h"

extern const struct command run_command;
extern const struct command check_command;
extern const struct command compare_command;
extern const struct command diff_command;
extern const struct command report_command;
extern const struct command merge_command;
extern const struct command submit_command;
extern const struct command init_command;
extern const struct command doctor_command;
extern const struct command schema_command;

const struct command *const commands[] = {
    &run_command,     &check_command,  &init_command,  &diff_command,
    &compare_command, &report_command, &merge_command, &submit_command,
    &doctor_command,  &schema_command, NULL,
};
