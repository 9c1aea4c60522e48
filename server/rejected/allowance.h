/* allowance.h: which rejections are written at all, so that a flood stays cheap. Those who send
 * much cannot use up the allowance of those who send little. No clock, no I/O. */
#ifndef REJECTED_ALLOWANCE_H
#define REJECTED_ALLOWANCE_H
#include "rejected/holder.h"

/* What is remembered of clients, in a fixed amount of memory. */
struct clients;

struct clients *clients_new(uint64_t seed);
void clients_free(struct clients *clients);
void clients_note_authentic(struct clients *clients, const char *address);
struct holder clients_holder(const struct clients *clients, const char *address, int64_t bytes);

/* A leaky bucket of bytes. */
struct bucket {
    int64_t used_bytes, at_ms;
};

/* Each may also use the allowance of those before it. */
enum priority {
    PRIORITY_HEAVY, /* the holder has lately sent much */
    PRIORITY_LIGHT,
    PRIORITY_EARLY, /* light, and among the endpoint's first clients */
    PRIORITY_KNOWN, /* light, and known */
    PRIORITIES,
};

/* The first clients keep their places until they fall silent, however many others come. */
struct early_clients {
    struct {
        uint64_t client;
        int64_t until_ms;
    } places[16];
};

/* One endpoint's. Starts zeroed. */
struct allowance {
    struct bucket buckets[PRIORITIES];
    struct early_clients early;
    int64_t dropped;
};

struct demand {
    int64_t bytes;
    int64_t cap_bytes;    /* the endpoint's rejected_size */
    int64_t queued_bytes; /* of all endpoints, not yet written */
    int64_t now_ms;
};

bool allowance_take(struct allowance *allowance, struct clients *clients,
                    const struct holder *holder, const struct demand *demand);
#endif
