/* cli.h: describes a command. The parser and the help both read this description. */
#ifndef CLI_COMMON_CLI_H
#define CLI_COMMON_CLI_H
#include "config/config.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_NO = 1,    /* a negative answer, or a failure */
    EXIT_USAGE = 2, /* wrong usage or configuration */
};

struct cli_option {
    const char *name;       /* without its dashes; NULL ends a list */
    char letter;            /* or 0 */
    const char *value_name; /* NULL for a switch */
    const char *help;
};

struct invocation;

struct cli_command {
    const char *name;     /* "serve", "events list" */
    const char *operands; /* for help: "ENDPOINT [ID...]", or NULL */
    size_t min_operands, max_operands;
    const char *summary;              /* one line */
    const char *details;              /* more for its own help, or NULL */
    const struct cli_option *options; /* beside -c and --help; or NULL */
    enum exit_code (*run)(const struct invocation *invocation);
};

/* Reads the arguments that follow the command's name, from argv[1], and runs it. */
enum exit_code command_invoke(const struct cli_command *command, const char *config_file, int argc,
                              char **argv);

/* Each returns NULL past the last, or for an option that was not given. A switch gives "". */
const char *cli_operand(const struct invocation *invocation, size_t index);
const char *cli_option(const struct invocation *invocation, const char *name);
const char *cli_repeated_option(const struct invocation *invocation, const char *name,
                                size_t index);

/* Loads the configuration, which the caller releases, or prints its faults and returns NULL. */
const struct config *cli_config(const struct invocation *invocation, unsigned needs);
/* Finds the endpoint, or says which there are and returns NULL. */
const struct endpoint *cli_endpoint(const struct config *config, const char *name);
/* Names a few of the known endpoints, and the nearest. Returns EXIT_USAGE. */
enum exit_code cli_explain_no_endpoint(const struct config *config, char *const *known,
                                       const char *typed);

typedef enum exit_code cli_endpoint_fn(const struct invocation *invocation,
                                       const struct config *config,
                                       const struct endpoint *endpoint);

/* Calls work for the endpoint that the first operand names, once it is known to have a secret. */
enum exit_code cli_with_secrets(const struct invocation *invocation, cli_endpoint_fn *work);

/* Prints "webhook-receiver: ..." on standard error, made safe for a terminal, and returns code. */
enum exit_code cli_fail(enum exit_code code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#endif
