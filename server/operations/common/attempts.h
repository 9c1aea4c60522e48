/* attempts.h: reads an event's attempt log. */
#ifndef OPERATIONS_COMMON_ATTEMPTS_H
#define OPERATIONS_COMMON_ATTEMPTS_H
#include "base/buffer.h"
#include "store/query/events.h"
#include <cJSON.h>

/* Starts zeroed. In detail and output, NUL reads as U+2400. */
struct logged_attempt {
    struct slice line; /* as stored, without its line end */
    int64_t number, duration_ms;
    const char *result, *detail, *started_at, *output;
    cJSON *parsed;
};

/* Takes the next attempt off the front of log. Returns false, with attempt released, at the end. */
bool attempts_next(struct slice *log, struct logged_attempt *attempt);
void attempts_release(struct logged_attempt *attempt); /* for one who stops early */

/* Adds why the last attempt failed, in one line, if the event is retrying or dead; or how it is
 * damaged. */
void attempts_add_last_error(struct buffer *out, const struct stored_event *event);
void attempts_add_last_error_member(cJSON *json, const struct stored_event *event); /* if any */
/* Adds the attempt's line, without anything that the hook printed. */
void attempts_add_redacted(struct buffer *out, const struct logged_attempt *attempt);
#endif
