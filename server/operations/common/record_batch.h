/* record_batch.h: copies of what a walk only lends, gathered to be stored in one step. */
#ifndef OPERATIONS_COMMON_RECORD_BATCH_H
#define OPERATIONS_COMMON_RECORD_BATCH_H
#include "redis/client.h"

enum {
    PARCEL_ITEMS = 256
};

/* Starts zeroed. */
struct parcel {
    struct buffer items[PARCEL_ITEMS];
    size_t count, bytes;
};

/* Each returns whether there is room for another. */
bool parcel_add(struct parcel *parcel, struct slice item);
bool parcel_add_record(struct parcel *parcel, const struct record *record);
void parcel_empty(struct parcel *parcel);

/* Stores a parcel of records as client_accept does, and tells of each whether it was new. */
int parcel_accept(const struct parcel *parcel, struct client *client,
                  void (*stored)(void *context, const struct record *record, bool is_new),
                  void *context, struct error *err);
#endif
