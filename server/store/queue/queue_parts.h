/* queue_parts.h: the two halves of a queue. queue.c talks to Redis, and claims.c to dispatch. */
#ifndef STORE_QUEUE_QUEUE_PARTS_H
#define STORE_QUEUE_QUEUE_PARTS_H
#include "store/queue/prefetch.h"
#include "store/queue/queue.h"
#include "store/queue/results.h"
#include "store/store_parts.h"
#include <sys/queue.h>

enum {
    LEASE_MS = 15000,
    TRUSTED_MS = 9000, /* a renewal leaves at least 12 s of it, and ending a hook takes 1 s */
};

struct queue {
    struct store_parts *store;
    const struct queue_callbacks *callbacks;
    void *context;
    char *endpoint;
    bool strict, coalesce;
    int64_t history_ms, history_bytes;

    TAILQ_HEAD(claims, held_claim) claims;
    int64_t claim_count, given_count, limit;
    struct held_claim *loading; /* its large body */
    struct results *results;
    bool may_claim_ahead;
    struct prefetch prefetch;
    int64_t revoked_sync; /* its claims and earlier ones are not to be handed out */

    struct timer *next_sync, *next_hand_out, *lapse;
    int64_t sync, renewing_ms, renewed_ms;
    bool is_syncing, is_failing, has_more_to_say, has_synced, paused;
    bool has_new_results;
    bool has_unannounced_start; /* a pause waits to hear of it */
};

void queue_ask_for_sync(struct queue *queue);
void queue_note_result(struct queue *queue);

void claims_revoke_reserve(struct queue *queue);
void claims_hand_out(void *context);
void claims_tell_of_losses(struct queue *queue);
void claims_mark_lost(struct queue *queue, const redisReply *tokens);
void claims_add(struct queue *queue, const redisReply *claimed);
void claims_stand_down(void *context);
void claims_describe(struct command *command, struct queue *queue);
void claims_drop_all(struct queue *queue);
#endif
