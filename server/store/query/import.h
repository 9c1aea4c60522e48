/* import.h: writes events and ids from a backup, in batches that each arrive whole. Blocks. */
#ifndef STORE_QUERY_IMPORT_H
#define STORE_QUERY_IMPORT_H
#include "store/query/events.h"
#include "store/query/ids.h"

struct import;

/* How far an import may fill a Redis with that limit. A store that was full to the brim, or that
 * one large body had overfilled, must fit again, though it never takes exactly the same memory. */
int64_t import_room(int64_t limit_bytes, int64_t largest_body_bytes);

/* When merging, an event that the store already holds, itself or as a duplicate, stays as it is. */
struct import *import_new(struct client *client, bool merging, int64_t largest_body_bytes);
void import_free(struct import *import); /* drops what is not flushed */

/* An event keeps its token, position, attempts and times, and its id is remembered. One that was
 * running becomes pending. Both copy what they need. */
int import_event(struct import *import, const struct stored_event *event, struct error *err);
int import_id(struct import *import, const struct remembered *id, struct error *err);
int import_flush(struct import *import, struct error *err);

/* What import_event remembers of an event. A guard that it lacks expires at 0. */
struct remembered import_id_of(const struct stored_event *event, bool is_guard);
int64_t import_events_added(const struct import *import);
#endif
