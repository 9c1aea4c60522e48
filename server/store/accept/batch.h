/* batch.h: accepts events into Redis. The events of a batch are remembered and queued in one
 * transaction, and share its fsync. Intake, the spool and recovery all store through it. */
#ifndef STORE_ACCEPT_BATCH_H
#define STORE_ACCEPT_BATCH_H
#include "redis/protocol/connection.h"
#include "store/accept/batch_item.h"

struct batch;

/* Each item says what became of it. Redis may or may not have one that failed, and sending it again
 * is safe. One endpoint's items may fail alone, because of its keys. Where the whole batch has
 * failed, failure says why. The batch is freed when this returns. */
typedef void batch_done_fn(void *context, struct batch_item *const *items, size_t count,
                           const char *failure);

struct batch *batch_new(struct connection *connection, const struct config *config);
/* Borrows item. Returns whether there is room for another. */
bool batch_add(struct batch *batch, struct batch_item *item);
/* Adds as many of these as fit, from the first on, so that they are stored in their order. */
void batch_add_in_order(struct batch *batch, struct batch_item *items, size_t count);
/* invite is called for each endpoint while the transaction is queued. What it sends joins that. */
typedef void batch_invite_fn(void *context, struct slice endpoint);
void batch_set_invite(struct batch *batch, batch_invite_fn *invite); /* with batch_send's context */
void batch_send(struct batch *batch, batch_done_fn *done, void *context);
#endif
