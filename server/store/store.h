/* store.h: where intake puts events and dispatch finds them: Redis, or meanwhile the spool. */
#ifndef STORE_STORE_H
#define STORE_STORE_H
#include "store/group_commit.h"

struct store;

/* Waits up to 5 s for Redis, and goes on without it after that. Sets misconfigured when it fails
 * because that Redis is refused. Both retain config. */
struct store *store_open(struct event_base *loop, const struct config *config, bool *misconfigured,
                         struct error *err);
void store_reconfigure(struct store *store, const struct config *config);
/* Lets others on the store know whether we run the hooks of our configuration. */
void store_set_runs_hooks(struct store *store, bool runs_hooks);
/* While this is set, no queue takes over a claim whose lease has lapsed. */
void store_spare_lapsed_claims(struct store *store, bool spares);
/* Completes every submission. Close the queues first. Accepts NULL. */
void store_close(struct store *store);

/* Borrows record until it calls done, which is after the fsync, and never before this returns. */
void store_submit(struct store *store, const struct record *record,
                  void (*done)(void *context, enum stored stored), void *context);
/* Lets Redis start on a full batch while the caller reads more. Call it after a delivery's last
 * record, so that those share an fsync and a body. */
void store_push(struct store *store);

bool store_is_healthy(const struct store *store);
struct backlog store_backlog(const struct store *store, const char *endpoint);
/* Why Redis did not take the last batch, or "". */
const char *store_write_failure(const struct store *store);
#endif
