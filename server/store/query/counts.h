/* counts.h: how much the store holds. Blocks, but takes no longer for a larger store. */
#ifndef STORE_QUERY_COUNTS_H
#define STORE_QUERY_COUNTS_H
#include "base/words.h"
#include "event/state.h"
#include "redis/client.h"
#include "store/shares/usage.h"

/* The configured endpoints in their order, then those that only the store still knows. Returns a
 * list up to a NULL, for words_free. */
char **counts_names(struct client *client, struct error *err);
char **counts_configured_names(const struct config *config); /* the first of those alone */

struct counts {
    int64_t counts[STATES];
    int64_t oldest_wait_ms; /* since the oldest pending or retrying event was stored; 0 for none */
    int64_t newest_ms;      /* when the newest event that is still held was stored; 0 for none */
    bool paused;
    struct error fault; /* names a key that has the wrong type, and so counts as empty */
};

static inline bool counts_are_partial(const struct counts *counts)
{
    return counts->fault.message[0];
}

int counts_read(struct client *client, const char *endpoint, struct counts *counts,
                struct error *err);

struct redis_memory {
    int64_t used_bytes;
    int64_t limit_bytes; /* 0 for none */
};

/* Reads all of this in one round trip. The caller sets the first two, and zeroes the rest. */
struct store_counts {
    char *const *endpoints;
    struct counts *counts; /* one for each */
    struct redis_memory memory;
    struct usage usage; /* the caller releases it */
    struct error fault; /* says why usage has no accounts, if so */
};

int counts_read_store(struct client *client, struct store_counts *store, struct error *err);

/* Whether the receiver that loaded its configuration last has that endpoint: 1, 0 or -1. */
int counts_is_in_use(struct client *client, const char *endpoint, struct error *err);
#endif
