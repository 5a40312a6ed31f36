/* The commands that findings suggest. */
#pragma once

#include "analysis/findings.h"

/* It names the file by `experiment.typed_path`, or else by its path. */
command_writer next_step_command;
