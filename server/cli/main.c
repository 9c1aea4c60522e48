#include "base/nearest.h"
#include "cli/commands.h"
#include "cli/common/help.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Finds the command that the first one or two words name, and says how many it took. */
static const struct cli_command *find_command(char **words, int *taken)
{
    for (const struct cli_command *const *each = cli_commands; *each; each++) {
        const char *second = command_in_group(*each, words[0]);
        *taken = second ? 2 : 1;
        if (second ? words[1] && strcmp(second, words[1]) == 0
                   : strcmp((*each)->name, words[0]) == 0)
            return *each;
    }
    return NULL;
}

static enum exit_code explain_no_command(char **words, bool wants_help)
{
    struct nearest first = {.typed = words[0]}, second = {.typed = words[1] ? words[1] : ""};
    bool is_group = false;
    for (const struct cli_command *const *each = cli_commands; *each; each++) {
        const char *member = command_in_group(*each, words[0]);
        nearest_consider(member ? &second : &first, member ? member : (*each)->name);
        is_group |= member != NULL;
    }
    if (!is_group)
        return cli_fail(EXIT_USAGE,
                        "unknown command \"%s\"%s\nRun webhook-receiver --help for all.", words[0],
                        nearest_hint(&first).text);
    wants_help |= asks_for_help(second.typed);
    if (!wants_help && *second.typed && *second.typed != '-')
        cli_fail(EXIT_USAGE, "unknown command \"%s %s\"%s", words[0], second.typed,
                 nearest_hint(&second).text);
    help_overview(wants_help ? stdout : stderr, words[0]);
    return wants_help ? EXIT_OK : EXIT_USAGE;
}

static enum exit_code run(int count, char **words)
{
    const char *config_file = NULL;
    if (count > 1 && (strcmp(words[0], "-c") == 0 || strcmp(words[0], "--config") == 0)) {
        config_file = words[1];
        count -= 2, words += 2;
    }
    if (count > 0 && (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0)) {
        puts("webhook-receiver " VERSION);
        return EXIT_OK;
    }
    bool wants_help = count > 0 && asks_for_help(words[0]);
    count -= wants_help, words += wants_help;
    if (count <= 0) {
        help_overview(wants_help ? stdout : stderr, NULL);
        return wants_help ? EXIT_OK : EXIT_USAGE;
    }

    int taken = 0;
    const struct cli_command *command = find_command(words, &taken);
    if (!command)
        return explain_no_command(words, wants_help);
    if (!wants_help)
        return command_invoke(command, config_file, count - taken + 1, words + taken - 1);
    help_command(command);
    return EXIT_OK;
}

/* With one of these closed, the next file that we open would take its place, and get our output. */
static void fill_standard_descriptors(void)
{
    int fd = 0;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    enum exit_code code = run(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == EXIT_OK)
        code = cli_fail(EXIT_NO, "cannot write the output: %s", strerror(errno));
    return (int)code;
}
