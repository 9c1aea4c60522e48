#include "cli/commands.h"

/* In the order of the help. */
#define COMMANDS(X)                                                                                \
    /* Running */                                                                                  \
    X(cli_serve)                                                                                   \
    X(cli_reload)                                                                                  \
    /* Setting up */                                                                               \
    X(cli_check)                                                                                   \
    /* Senders */                                                                                  \
    X(cli_senders)                                                                                 \
    X(cli_send)                                                                                    \
    X(cli_verify)                                                                                  \
    /* Events */                                                                                   \
    X(cli_status)                                                                                  \
    X(cli_events_list)                                                                             \
    X(cli_events_show)                                                                             \
    X(cli_events_replay)                                                                           \
    X(cli_events_delete)                                                                           \
    X(cli_pause)                                                                                   \
    X(cli_resume)                                                                                  \
    /* Rejections */                                                                               \
    X(cli_rejected_list)                                                                           \
    X(cli_rejected_show)                                                                           \
    X(cli_rejected_recover)                                                                        \
    /* Data */                                                                                     \
    X(cli_erase)                                                                                   \
    X(cli_backup)                                                                                  \
    X(cli_restore)

#define DECLARE(command) extern const struct cli_command command;
#define LIST(command) &(command),

COMMANDS(DECLARE)

const struct cli_command *const cli_commands[] = {COMMANDS(LIST) NULL};

const char *command_in_group(const struct cli_command *command, const char *group)
{
    size_t bytes = strlen(group);
    bool within = strncmp(command->name, group, bytes) == 0 && command->name[bytes] == ' ';
    return within ? command->name + bytes + 1 : NULL;
}
