/* commands.h: the table of commands, and the help that is read from it. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H
#include "cli/common/cli.h"
#include <stdio.h>

extern const struct cli_command *const cli_commands[]; /* up to a NULL */

/* Its own options, then those that every command takes. Returns NULL past the last. */
const struct cli_option *command_option(const struct cli_command *command, size_t index);
/* For "events list" and the group "events", returns "list"; NULL if it is not in the group. */
const char *command_in_group(const struct cli_command *command, const char *group);

/* Reads the arguments that follow the command's name, from argv[1], and runs it. */
enum exit_code command_invoke(const struct cli_command *command, const char *config_file, int argc,
                              char **argv);

void help_overview(FILE *out, const char *group); /* every command for a NULL group */
void help_command(const struct cli_command *command);
#endif
