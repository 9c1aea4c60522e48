/* counts.h: how much the store holds. Blocks, but takes no longer for a larger store. */
#ifndef STORE_QUERY_COUNTS_H
#define STORE_QUERY_COUNTS_H
#include "base/words.h"
#include "event/state.h"
#include "redis/client.h"

/* The configured endpoints in their order, then those that only the store still knows. Returns a
 * list up to a NULL, for words_free. */
char **counts_names(struct client *client, struct error *err);

struct counts {
    int64_t counts[STATES];
    int64_t oldest_wait_ms; /* since the oldest pending or retrying event was stored; 0 for none */
    int64_t newest_ms;      /* when the newest event that is still held was stored; 0 for none */
    bool paused;
};

int counts_read(struct client *client, const char *endpoint, struct counts *counts,
                struct error *err);

struct redis_memory {
    int64_t used_bytes;
    int64_t limit_bytes; /* 0 for none */
};

int counts_memory(struct client *client, struct redis_memory *memory, struct error *err);
#endif
