#include "cli/common/options.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "operations/events/listing.h"
#include "os/file.h"
#include <unistd.h>

enum {
    INPUT_MAX_BYTES = 1 << 30
};

static bool read_number(const struct invocation *invocation, const char *name,
                        bool (*parse)(const char *text, int64_t *number), const char *expected,
                        int64_t *number)
{
    const char *text = cli_option(invocation, name);
    if (!text || parse(text, number))
        return true;
    cli_fail(EXIT_USAGE, "--%s: \"%s\" is no %s", name, text, expected);
    return false;
}

bool options_duration(const struct invocation *invocation, const char *name, int64_t *ms)
{
    return read_number(invocation, name, units_parse_duration,
                       "duration such as 90s, 15m, 2h or 7d", ms);
}

/* An empty name stays one, as from a variable that is not set: it must not come to mean all. */
static void add_patterns(char ***patterns, const char *list)
{
    struct slice rest = slice_of(list);
    do
        words_add(patterns, memory_copy_slice(slice_trim(slice_take_until(&rest, ','))));
    while (rest.bytes);
}

char **options_endpoints(const struct invocation *invocation, size_t operands)
{
    char **patterns = NULL;
    const char *list;
    for (size_t i = 0; i < operands && (list = cli_operand(invocation, i)); i++)
        add_patterns(&patterns, list);
    for (size_t i = 0; (list = cli_repeated_option(invocation, "endpoint", i)); i++)
        add_patterns(&patterns, list);
    return patterns;
}

bool options_period(const struct invocation *invocation, struct period *period)
{
    struct error err;
    if (period_parse(cli_option(invocation, "since"), cli_option(invocation, "until"),
                     clock_wall_ms(), period, &err) == 0)
        return true;
    cli_fail(EXIT_USAGE, "--%s", err.message);
    return false;
}

bool options_limit(const struct invocation *invocation, int64_t *limit)
{
    return read_number(invocation, "limit", units_parse_count, "whole number", limit);
}

bool options_states(const struct invocation *invocation, unsigned *states)
{
    struct error err;
    const char *list;
    for (size_t i = 0; (list = cli_repeated_option(invocation, "state", i)); i++) {
        if (listing_parse_states(list, states, &err) < 0) {
            cli_fail(EXIT_USAGE, "--state: %s", err.message);
            return false;
        }
    }
    return true;
}

bool options_read_file(const char *path, struct buffer *out)
{
    struct error err;
    int result = 0;
    if (strcmp(path, "-") != 0)
        result = file_read(path, out, INPUT_MAX_BYTES, &err);
    else if (file_read_all(STDIN_FILENO, out, INPUT_MAX_BYTES) < 0)
        result = error_errno(&err, "cannot read standard input");
    if (result < 0)
        cli_fail(EXIT_USAGE, "%s", err.message);
    return result == 0;
}
