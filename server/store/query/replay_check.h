/* replay_check.h: whether an endpoint has had a message before, for one whose id is not signed and
 * whose replay guard may have expired. Blocks, and reads all that the endpoint holds, once. */
#ifndef STORE_QUERY_REPLAY_CHECK_H
#define STORE_QUERY_REPLAY_CHECK_H
#include "redis/client.h"

/* The caller sets client and endpoint, and zeroes the rest. */
struct replay_check {
    struct client *client;
    const struct endpoint *endpoint;
    bool has_digests, has_gaps;
    struct buffer digests; /* sorted: the guard and the body of each event that is held */
    struct buffer gaps;    /* sorted: when each event arrived that is no longer held */
};

void replay_check_release(struct replay_check *check);

/* Each returns 1, 0 or -1. The first asks for an event with that record's signed message or, with
 * by_body, its body: a sender's retry has the same body under a new timestamp. */
int replay_check_finds(struct replay_check *check, const struct record *record, bool by_body,
                       struct error *err);
/* Whether an event arrived between those times that can no longer be compared. */
int replay_check_has_gap(struct replay_check *check, int64_t from_ms, int64_t to_ms,
                         struct error *err);
#endif
