#include "experiment/schema.h"
#include "cli/console.h"

static const struct option schema_options[] = {
    {"markdown", NULL, "Print the reference page of keys instead."},
    {NULL},
};

static enum exit_status schema(const struct arguments *arguments) {
    bool markdown = option_value(arguments, "markdown");
    return console_finish((markdown ? schema_markdown : schema_json)(arguments->arena).data);
}

const struct command schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "Print a JSON Schema of experiment files, for an editor to complete and check them.",
    .options = {schema_options},
    .run = schema,
};
