#include "cli/commands/events/filters.h"

bool filters_read(const struct invocation *invocation, struct listing *listing)
{
    listing->type = cli_option(invocation, "type");
    listing->search = cli_option(invocation, "search");
    if (listing->search && !*listing->search)
        cli_fail(EXIT_USAGE, "--search needs some text");
    else if (cli_repeated_option(invocation, "type", 1) ||
             cli_repeated_option(invocation, "search", 1))
        cli_fail(EXIT_USAGE, "--type and --search can each be given only once");
    else
        return options_period(invocation, &listing->period) &&
               options_states(invocation, &listing->states);
    return false;
}
