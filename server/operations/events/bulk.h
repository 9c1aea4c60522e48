/* bulk.h: replays or deletes many events. changes_apply_each does it for a few. */
#ifndef OPERATIONS_EVENTS_BULK_H
#define OPERATIONS_EVENTS_BULK_H
#include "store/query/changes.h"

struct progress;

/* Changes the events in a set of states, and adds to changed as it goes. Events that arrive
 * meanwhile are left alone, and none is changed twice, so this ends even while hooks keep failing.
 * Refuses STATE_RUNNING. progress may be NULL. */
int bulk_change_states(struct client *client, enum change change, const char *endpoint,
                       unsigned states, int64_t *changed, struct progress *progress,
                       struct error *err);

/* Changes each event once, however often its token is given, and sets an outcome for each token. */
int bulk_change_tokens(struct client *client, enum change change, const char *endpoint,
                       const int64_t *tokens, size_t count, enum change_outcome *outcomes,
                       int64_t *changed, struct progress *progress, struct error *err);

/* Changes, in the order given, the events that still have those versions. Adds to the count of each
 * outcome as it goes. */
int bulk_change_versions(struct client *client, enum change change, const char *endpoint,
                         const int64_t *tokens, const int64_t *versions, size_t count,
                         int64_t counts[CHANGE_OUTCOMES], struct error *err);
#endif
