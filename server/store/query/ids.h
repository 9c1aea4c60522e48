/* ids.h: the expiring keys by which duplicates are known. Blocks. */
#ifndef STORE_QUERY_IDS_H
#define STORE_QUERY_IDS_H
#include "redis/client.h"

struct remembered {
    struct slice endpoint;
    bool is_guard;
    struct digest digest;
    int64_t token;      /* of the event that had the id */
    int64_t expires_ms; /* on our wall clock */
};

/* Visits, perhaps twice, each one that is there from start to end. visit fails with -1 and err. */
int ids_each(struct client *client,
             int (*visit)(void *context, const struct remembered *id, struct error *err),
             void *context, struct error *err);

int ids_forget_all(struct client *client, struct error *err);
#endif
