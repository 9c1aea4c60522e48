#include "base/units.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name; /* NULL ends a table */
    int64_t factor;
};

/* Largest first. Of two names for one factor, the first is the one that we print. */
static const struct unit durations[] = {
    {"d", 86400000}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"", 1000}, {"ms", 1}, {0},
};

static const struct unit sizes[] = {
    {"G", 1 << 30},   {"GB", 1 << 30},  {"GiB", 1 << 30}, {"M", 1 << 20},
    {"MB", 1 << 20},  {"MiB", 1 << 20}, {"K", 1 << 10},   {"KB", 1 << 10},
    {"KiB", 1 << 10}, {"B", 1},         {"", 1},          {0},
};

/* Far below INT64_MAX, so that callers may double a value or add it to a time, and exact as a
 * number in Lua. */
static const int64_t largest = INT64_C(1) << 50;

static bool parse(const char *text, const struct unit *units, int64_t *value)
{
    const char *next = text;
    int64_t number = 0;
    for (; *next >= '0' && *next <= '9' && number <= largest; next++)
        number = number * 10 + (*next - '0');
    if (next == text)
        return false;
    next += strspn(next, " \t");
    for (const struct unit *unit = units; unit->name; unit++) {
        if (strcasecmp(next, unit->name) == 0 && number <= largest / unit->factor) {
            *value = number * unit->factor;
            return true;
        }
    }
    return false;
}

bool units_parse_count(const char *text, int64_t *count)
{
    errno = 0;
    int64_t number = strtoll(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno)
        return false;
    *count = number;
    return true;
}

bool units_parse_duration(const char *text, int64_t *ms)
{
    return parse(text, durations, ms);
}

bool units_parse_size(const char *text, int64_t *bytes)
{
    return parse(text, sizes, bytes);
}

struct units_text units_duration_text(int64_t ms)
{
    /* One whole unit reads well; up to two, the smaller unit says more: 1h, 90m, 2h. */
    const struct unit *unit = durations;
    while (unit->factor > 1000 && ms != unit->factor && ms < 2 * unit->factor)
        unit++;
    struct units_text out;
    if (ms > 0 && ms < 2000 && ms != 1000)
        snprintf(out.text, sizeof out.text, "%dms", (int)ms);
    else
        snprintf(out.text, sizeof out.text, "%.0f%s", (double)ms / (double)unit->factor,
                 unit->name);
    return out;
}

struct units_text units_size_text(int64_t bytes)
{
    const struct unit *unit = sizes;
    while (unit->factor > 1 && bytes < unit->factor)
        unit++;
    double amount = (double)bytes / (double)unit->factor;
    struct units_text out;
    snprintf(out.text, sizeof out.text, amount < 10 ? "%.2g%s" : "%.0f%s", amount, unit->name);
    return out;
}
