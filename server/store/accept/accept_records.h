/* accept_records.h: how commands store events, through the same atomic step as intake. Blocks. */
#ifndef STORE_ACCEPT_ACCEPT_RECORDS_H
#define STORE_ACCEPT_ACCEPT_RECORDS_H
#include "redis/client.h"

/* Stores records in order, and sets is_new for each. */
int accept_records(struct client *client, const struct record *records, size_t count, bool *is_new,
                   struct error *err);
#endif
