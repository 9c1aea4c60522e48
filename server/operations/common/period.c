#include "operations/common/period.h"
#include "base/memory.h"
#include "base/units.h"
#include "handlers/formats/rfc3339.h"

enum {
    DATE_DIGITS = 8
};

static int parse_time(const char *name, const char *typed, int64_t now_ms, int64_t *wall_ms,
                      struct error *err)
{
    char *text = memory_copy_slice(slice_trim(slice_of(typed)));
    char *midnight = memory_format("%sT00:00:00Z", text);
    int64_t age_ms = 0;
    /* 20261130 is meant as a date, and a longer number as a Unix time. */
    bool is_age = !(strspn(text, "0123456789") == strlen(text) && strlen(text) >= DATE_DIGITS) &&
                  units_parse_duration(text, &age_ms);
    bool is_time =
        rfc3339_parse(slice_of(text), wall_ms) || rfc3339_parse(slice_of(midnight), wall_ms);
    free(midnight);
    free(text);
    if (!is_age && !is_time)
        return error_set(err,
                         "%s: \"%.64s\" is no duration such as 2h or 7d, date such as 2026-11-30, "
                         "or time such as 2026-11-30T08:00:00+01:00",
                         name, typed);
    if (is_age)
        *wall_ms = now_ms - age_ms;
    if (*wall_ms < 1) /* 0 would mean that there is no bound. */
        *wall_ms = 1;
    return 0;
}

int period_parse(const char *since, const char *until, int64_t now_ms, struct period *period,
                 struct error *err)
{
    *period = (struct period){0};
    if ((since && parse_time("since", since, now_ms, &period->since_ms, err) < 0) ||
        (until && parse_time("until", until, now_ms, &period->until_ms, err) < 0))
        return -1;
    if (since && until && period->until_ms <= period->since_ms)
        return error_set(err, "until must be later than the start, since that instant is left out");
    return 0;
}
