/* period.h: the stretch of time that `since` and `until` choose. */
#ifndef OPERATIONS_COMMON_PERIOD_H
#define OPERATIONS_COMMON_PERIOD_H
#include "base/error.h"
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is all time. */
struct period {
    int64_t since_ms; /* included */
    int64_t until_ms; /* left out */
};

/* Each text is NULL, a duration before now, a date in UTC or an RFC 3339 time. The error starts
 * with "since" or "until". */
int period_parse(const char *since, const char *until, int64_t now_ms, struct period *period,
                 struct error *err);

static inline bool period_includes(struct period period, int64_t wall_ms)
{
    return wall_ms >= period.since_ms && (!period.until_ms || wall_ms < period.until_ms);
}
#endif
