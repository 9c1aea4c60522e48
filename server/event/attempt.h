/* attempt.h: one run of a hook: its event, how it ended, and its line in the event's log. */
#ifndef EVENT_ATTEMPT_H
#define EVENT_ATTEMPT_H
#include "event/record.h"
#include "stats/stats.h"

/* An event that is claimed for one attempt. It belongs to the queue, and is valid until
 * queue_finish. */
struct claim {
    int64_t token;   /* names the event, the same at each attempt */
    int64_t attempt; /* from 1 */
    struct record record;
    bool keeps_body; /* dispatch sets it if it reads the body after queue_started */
};

struct attempt {
    enum attempt_result result; /* ATTEMPT_INTERRUPTED puts the event back where it was */
    int64_t retry_wait_ms;      /* after ATTEMPT_INTERRUPTED, the whole endpoint waits so long */
    int64_t started_ms, duration_ms;
    const char *detail;  /* "exit 75", "timeout", a worker's reason */
    struct slice output; /* its last 8 KB */
};

const char *attempt_next_state(const struct attempt *attempt);
void attempt_add_line(struct buffer *out, const struct attempt *attempt, int64_t number);
#endif
