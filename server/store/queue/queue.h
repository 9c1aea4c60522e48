/* queue.h: one endpoint's events, as dispatch sees them. The queue claims them, renews their
 * leases, and holds their results until Redis has them. Callbacks come from the event loop, never
 * from inside a queue_ call, and may make any queue_ call but queue_close. */
#ifndef STORE_QUEUE_QUEUE_H
#define STORE_QUEUE_QUEUE_H
#include "event/attempt.h"
#include "store/store.h"

struct queue;

struct queue_callbacks {
    /* Run it now. Claims come in order. */
    void (*start)(void *context, struct claim *claim);
    /* Its lease is lost: stop it, then finish it. The result will not count. */
    void (*lost)(void *context, struct claim *claim);
};

/* Copies what it needs of endpoint. It claims nothing until it is given a limit. */
struct queue *queue_open(struct store *store, const struct endpoint *endpoint,
                         const struct queue_callbacks *callbacks, void *context);
void queue_reconfigure(struct queue *queue, const struct endpoint *endpoint);
/* Every claim given out must be finished. Results that Redis lacks are dropped. Accepts NULL. */
void queue_close(struct queue *queue);

/* How many unfinished claims there may be. Those claimed past a lowered limit are put back. */
void queue_set_limit(struct queue *queue, int64_t limit);
/* Nothing is claimed, and Redis has every result. */
bool queue_is_settled(const struct queue *queue);

/* The hook has the event now. `pause` no longer waits for it, and its body is freed unless the
 * claim keeps it. */
void queue_started(struct claim *claim);

/* Copies attempt. It may be called without queue_started. */
void queue_finish(struct claim *claim, const struct attempt *attempt);
#endif
