#include "cli/command.h"

extern const struct command report_command;

const struct command *const commands[] = {
    &report_command,
    NULL,
};
