/* help.h: one command's options, and its help. */
#ifndef CLI_COMMON_HELP_H
#define CLI_COMMON_HELP_H
#include "cli/common/cli.h"

/* Its own options, then those that every command takes. Returns NULL past the last. */
const struct cli_option *command_option(const struct cli_command *command, size_t index);
void help_command(const struct cli_command *command);
#endif
