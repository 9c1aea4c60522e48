/* details.h: everything about one event. events_visit reads it, given its token. */
#ifndef OPERATIONS_EVENTS_DETAILS_H
#define OPERATIONS_EVENTS_DETAILS_H
#include "store/query/events.h"
#include <cJSON.h>

/* Sets each token to the newest event with that id, or to 0 if there is none. All the ids that
 * Redis no longer remembers are looked for together, in one pass over the endpoint's events. */
int details_find(struct client *client, const char *endpoint, const struct slice *ids, size_t count,
                 int64_t *tokens, struct error *err);

/* As listing_event_json, and: headers [{name, value}], query, body_bytes, attempt_log [{attempt,
 * result, detail, started_at, duration_ms, output}], waiting {reason, until, text} or null, and
 * with_body, body or (if not UTF-8) body_base64. A damaged event has neither. */
cJSON *details_json(const struct stored_event *event, bool with_body);
#endif
