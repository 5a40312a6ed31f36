#include "cli/command.h"

extern const struct command report_command;
extern const struct command compare_command;
extern const struct command merge_command;
extern const struct command submit_command;

const struct command *const commands[] = {
    &compare_command, &report_command, &merge_command, &submit_command, NULL,
};
