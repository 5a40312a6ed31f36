#include "cli/command.h"

extern const struct command report_command;
extern const struct command compare_command;

const struct command *const commands[] = {
};
