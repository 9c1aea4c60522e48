#include "base/memory.h"
#include "base/nearest.h"
#include "cli/common/help.h"
#include <getopt.h>

enum {
    OPERAND = 1,        /* as getopt reports one */
    FIRST_OPTION = 256, /* past every letter */
    MAX_OPTIONS = 32,
};

struct argument {
    const char *option;
    const char *value;
};

struct invocation {
    struct argument *options;
    const char **operands;
    size_t option_count, operand_count;
};

const char *cli_operand(const struct invocation *invocation, size_t index)
{
    return index < invocation->operand_count ? invocation->operands[index] : NULL;
}

const char *cli_repeated_option(const struct invocation *invocation, const char *name, size_t index)
{
    for (size_t i = 0; i < invocation->option_count; i++)
        if (strcmp(invocation->options[i].option, name) == 0 && index-- == 0)
            return invocation->options[i].value;
    return NULL;
}

const char *cli_option(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->option_count; i-- > 0;)
        if (strcmp(invocation->options[i].option, name) == 0)
            return invocation->options[i].value;
    return NULL;
}

/* The option that getopt's code stands for, or NULL. */
static const struct cli_option *option_of(const struct cli_command *command, int code)
{
    const struct cli_option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (code == FIRST_OPTION + (int)i || (option->letter && code == option->letter))
            break;
    return option;
}

static enum exit_code explain_bad_option(const struct cli_command *command, const char *typed)
{
    const struct cli_option *option = option_of(command, optopt);
    if (option)
        return cli_fail(EXIT_USAGE, "--%s %s%s", option->name,
                        option->value_name ? "needs a value: " : "takes no value",
                        option->value_name ? option->value_name : "");

    const char *after_dashes = typed + strspn(typed, "-");
    char *name = optopt ? memory_format("%c", optopt)
                        : memory_format("%.*s", (int)strcspn(after_dashes, "="), after_dashes);
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; (option = command_option(command, i)); i++)
        nearest_consider(&nearest, option->name);
    cli_fail(EXIT_USAGE, "%s has no option %s%s%s%s%s\nRun webhook-receiver %s --help for all.",
             command->name, optopt ? "-" : "--", name, nearest.best ? "; did you mean --" : "",
             nearest.best ? nearest.best : "", nearest.best ? "?" : "", command->name);
    free(name);
    return EXIT_USAGE;
}

static enum exit_code parse(const struct cli_command *command, int argc, char **argv,
                            struct invocation *invocation)
{
    struct option longs[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 2] = "-"; /* operands come in their place, among the options */
    char *letter = letters + 1;
    const struct cli_option *option = NULL;
    for (size_t i = 0; i < MAX_OPTIONS && (option = command_option(command, i)); i++) {
        longs[i] = (struct option){.name = option->name,
                                   .has_arg = option->value_name ? required_argument : no_argument,
                                   .val = FIRST_OPTION + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value_name)
            *letter++ = ':';
    }

    opterr = 0;
    for (int code = 0; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (code == OPERAND)
            invocation->operands[invocation->operand_count++] = optarg;
        else if ((option = option_of(command, code)))
            invocation->options[invocation->option_count++] =
                (struct argument){option->name, option->value_name ? optarg : ""};
        else
            return explain_bad_option(command, argv[optind - 1]);
    }
    while (optind < argc)
        invocation->operands[invocation->operand_count++] = argv[optind++];
    return EXIT_OK;
}

static enum exit_code run(const struct cli_command *command, const struct invocation *invocation)
{
    if (cli_option(invocation, "help")) {
        help_command(command);
        return EXIT_OK;
    }
    if (invocation->operand_count < command->min_operands)
        return cli_fail(EXIT_USAGE, "%s needs %s\nRun webhook-receiver %s --help for more.",
                        command->name, command->operands, command->name);
    if (invocation->operand_count > command->max_operands)
        return cli_fail(EXIT_USAGE, "unexpected \"%s\"\nRun webhook-receiver %s --help for more.",
                        invocation->operands[command->max_operands], command->name);
    return command->run(invocation);
}

enum exit_code command_invoke(const struct cli_command *command, const char *config_file, int argc,
                              char **argv)
{
    size_t most = 1; /* each letter of -abc may be an option */
    for (int i = 1; i < argc; i++)
        most += argv[i][0] == '-' ? strlen(argv[i]) : 1;
    struct invocation invocation = {
        .options = memory_resize(NULL, most, sizeof *invocation.options),
        .operands = memory_resize(NULL, most, sizeof *invocation.operands),
    };
    if (config_file)
        invocation.options[invocation.option_count++] = (struct argument){"config", config_file};
    enum exit_code code = parse(command, argc, argv, &invocation);
    if (code == EXIT_OK)
        code = run(command, &invocation);
    free(invocation.options);
    free(invocation.operands);
    return code;
}
