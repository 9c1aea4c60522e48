/* commands.h: the table of commands, and the help that is read from it. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H
#include "cli/common/cli.h"
#include <stdio.h>

extern const struct cli_command *const cli_commands[]; /* up to a NULL */

/* For "events list" and the group "events", returns "list"; NULL if it is not in the group. */
const char *command_in_group(const struct cli_command *command, const char *group);

void help_overview(FILE *out, const char *group); /* every command for a NULL group */
#endif
