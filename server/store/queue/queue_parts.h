/* queue_parts.h: the two halves of a queue. queue.c talks to Redis, and holdings.c to dispatch. */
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

    TAILQ_HEAD(holdings, holding) holdings;
    int64_t holding_count, given_count, limit;
    struct holding *loading; /* its large body */
    struct results *results;
    bool may_claim_ahead;
    struct pace pace;
    int64_t revoked_exchange; /* its claims and earlier ones are not to be handed out */

    struct timer *next_exchange, *next_hand_out, *lapse;
    int64_t exchange, renewing_ms, renewed_ms;
    bool is_exchanging, is_failing, has_more_to_say, has_exchanged, paused;
    bool has_new_results;
    bool has_unannounced_start; /* a pause waits to hear of it */
};

void queue_ask_for_exchange(struct queue *queue);
void queue_note_result(struct queue *queue);

void holdings_revoke_reserve(struct queue *queue);
void holdings_hand_out(void *context);
void holdings_tell_of_losses(struct queue *queue);
void holdings_mark_lost(struct queue *queue, const redisReply *tokens);
void holdings_add(struct queue *queue, const redisReply *claimed);
void holdings_stand_down(void *context);
void holdings_describe(struct command *command, struct queue *queue);
void holdings_drop_all(struct queue *queue);
#endif
