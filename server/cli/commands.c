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
    X(cli_events_run)                                                                              \
    X(cli_events_export)                                                                           \
    X(cli_events_replay)                                                                           \
    X(cli_events_delete)                                                                           \
    X(cli_pause)                                                                                   \
    X(cli_resume)                                                                                  \
    /* Alerts */                                                                                   \
    X(cli_alerts_test)                                                                             \
    X(cli_alerts_clear)                                                                            \
    /* Rejections */                                                                               \
    X(cli_rejected_list)                                                                           \
    X(cli_rejected_show)                                                                           \
    X(cli_rejected_recover)                                                                        \
    /* Data */                                                                                     \
    X(cli_erase)                                                                                   \
    X(cli_purge)                                                                                   \
    X(cli_ids_trim)                                                                                \
    X(cli_backup)                                                                                  \
    X(cli_restore)                                                                                 \
    X(cli_repair)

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

void help_overview(FILE *out, const char *group)
{
    if (group)
        fprintf(out, "Usage: webhook-receiver %s COMMAND [options]\n", group);
    else
        fputs("Usage: webhook-receiver COMMAND [options]\n\n"
              "Receives signed webhooks, stores each once, and hands it to your hook.\n",
              out);
    fputs("\nCommands:\n", out);
    for (const struct cli_command *const *each = cli_commands; *each; each++)
        if (!group || command_in_group(*each, group))
            fprintf(out, "  %-18s%s\n", (*each)->name, (*each)->summary);
    fputs("\nOptions:\n"
          "  -c, --config FILE  the configuration; by default $WEBHOOK_RECEIVER_CONFIG, then\n"
          "                     ./receiver.conf, then /etc/webhook-receiver/receiver.conf\n"
          "  -h, --help         print this help, or after a command, its own\n"
          "  -V, --version      print the version\n"
          "\nExit status: 0 success, 1 a negative answer or a failure, 2 wrong usage or "
          "configuration.\n",
          out);
}
