#include "cli/common/options.h"
#include "base/clock.h"
#include "base/units.h"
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

bool options_since(const struct invocation *invocation, int64_t *wall_ms)
{
    int64_t age_ms = -1;
    bool is_read = options_duration(invocation, "since", &age_ms);
    if (age_ms >= 0)
        *wall_ms = clock_wall_ms() - age_ms;
    return is_read;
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
