/* record_batch.h: collects copies of records, so that many can be stored in one step. */
#ifndef OPERATIONS_COMMON_RECORD_BATCH_H
#define OPERATIONS_COMMON_RECORD_BATCH_H
#include "redis/client.h"

enum {
    RECORD_BATCH_ITEMS = 256
};

/* Starts zeroed. */
struct record_batch {
    struct buffer items[RECORD_BATCH_ITEMS];
    size_t count, bytes;
};

/* Each returns whether there is room for another. */
bool record_batch_add(struct record_batch *batch, struct slice item);
bool record_batch_add_record(struct record_batch *batch, const struct record *record);
void record_batch_empty(struct record_batch *batch);

/* Stores the records as accept_records does, and tells stored whether each was new. */
int record_batch_accept(const struct record_batch *batch, struct client *client,
                        void (*stored)(void *context, const struct record *record, bool is_new),
                        void *context, struct error *err);
#endif
