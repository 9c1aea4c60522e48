/* facts.h: all that the problems are worked out from. Times are since 1970, and 0 is never. */
#ifndef PROBLEMS_FACTS_H
#define PROBLEMS_FACTS_H
#include "config/config.h"
#include "problems/problem.h"
#include "store/shares/usage.h"

/* The latest refused request that bore the sender's signature header. */
struct refusal {
    int64_t at_ms;
    bool was_off; /* it was refused for want of a secret */
    char cause[160];
};

struct endpoint_facts {
    char *name;
    const struct endpoint *endpoint; /* NULL if only the store still knows it */

    /* From the running receiver, if there is one. */
    int64_t spooled_bytes;
    bool lacks_room;     /* its events wait in the spool for room in Redis */
    bool is_turned_away; /* its senders get 503 */
    char *write_failure; /* why Redis refuses its events alone, or NULL */

    /* From Redis. The receiver starts the first two off with what it has seen itself. */
    int64_t arrived_ms; /* the latest authentic delivery */
    struct refusal refusal;
    int64_t recovered_ms;
    int64_t expected_ms; /* when a receiver first saw its expect_every */
    int64_t dead, waiting;
    int64_t waiting_ms; /* when the oldest that waits was stored, or was last let go */
    int64_t succeeded_ms, paused_ms, retry_after_ms;
    char *dead_error, *waiting_error; /* of a last attempt, or NULL; may hold a request's text */
    bool is_served;                   /* some receiver runs its hook */
};

struct facts {
    const struct config *config;
    int64_t now_ms;
    struct endpoint_facts *endpoints; /* the configured ones come first, in their order */
    size_t endpoint_count;

    bool is_stopped;       /* no receiver runs on state_dir */
    bool can_store;        /* as /healthz says */
    int64_t spooled_bytes; /* of all endpoints */
    int64_t disk_free_bytes, disk_bytes;
    int64_t cleared_ms;      /* the latest `alerts clear` */
    struct error unread;     /* why Redis could not be read, or empty */
    struct error unwritable; /* why it takes no events, or empty */
    int64_t unusable_ms;     /* since when one of those two has held */
    struct usage usage;      /* its accounts are read only when room is short */
    struct problems known;   /* those that need no working out, such as damage */
};

/* Retains config. Nothing is known yet but its endpoints. */
void facts_start(struct facts *facts, const struct config *config, int64_t now_ms);
void facts_release(struct facts *facts);

/* Moves the others, so that pointers to them no longer hold. */
struct endpoint_facts *facts_add_endpoint(struct facts *facts, const char *name);
struct endpoint_facts *facts_of(const struct facts *facts, const struct endpoint *endpoint);

/* Calls visit for each endpoint where a delivery to that one may be stored: itself, the others on
 * its path, and their destinations. A destination has only itself. */
void facts_each_taker(const struct facts *facts, const struct endpoint *endpoint,
                      void (*visit)(void *context, struct endpoint_facts *taker), void *context);
#endif
