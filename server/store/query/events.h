/* events.h: reads stored events, in steps small enough never to hold Redis up. Blocks. */
#ifndef STORE_QUERY_EVENTS_H
#define STORE_QUERY_EVENTS_H
#include "event/state.h"
#include "store/query/omissions.h"
#include "store/queue/waiting.h"

struct stored_event {
    int64_t token;    /* names this event; an id can come again once it is forgotten */
    int64_t position; /* its place in the order of arrival, over all endpoints */
    enum state state;
    int64_t version;          /* differs once it has another state, or has been replayed */
    int64_t attempts;         /* ended since arrival or the last replay */
    int64_t due_ms;           /* of the next attempt, while it is retrying */
    int64_t finished_ms;      /* when it became done, ignored or skipped */
    struct record record;     /* a large body comes only with EVENT_BODY */
    struct slice attempt_log; /* JSON lines, oldest first; only with EVENT_ATTEMPT_LOG */
    struct waiting waiting;   /* only with EVENT_WAITING */

    /* Set only with EVENT_DAMAGED. The record then has no body, and if its head is lost too, the id
     * "damaged-TOKEN". What is stored in their place is in remains, which is good for a search. */
    const char *damage; /* "its body fails its checksum", or NULL for a whole event */
    struct slice remains[2];
};

enum event_part {
    EVENT_BODY = 1,
    EVENT_ATTEMPT_LOG = 2,
    EVENT_DAMAGED = 4, /* Damaged events are visited too. Without this they are omitted. */
    EVENT_WAITING = 8,
};

enum walk_step {
    WALK_FAIL = -1, /* having filled err */
    WALK_ON,
    WALK_STOP,
};

/* Borrows event. It may use the client. */
typedef enum walk_step event_visit_fn(void *context, const struct stored_event *event,
                                      struct error *err);

struct walk {
    const char *endpoint;  /* NULL for all that match the patterns */
    char *const *patterns; /* as for words_choose */
    unsigned states;       /* 0 for all */
    int64_t after, before; /* positions, not included; 0 for no bound */
    bool oldest_first;
    unsigned parts;
    struct omissions *omissions; /* with NULL, the walk fails where it would omit something */

    /* An optional sieve, which spares the rest of the work on the events that it drops. It sees
     * only the record and the attempt log. A damaged event, or one whose large body is wanted,
     * is visited without being shown to it. Both get the visitor's context. */
    bool (*keeps)(void *context, const struct stored_event *event);
    /* Optional: that many more were dropped, and all up to that position have been dealt with. */
    void (*passed)(void *context, int64_t count, int64_t position);
};

/* Names the event, and says what is wrong and what to do. */
struct error events_explain_damage(const struct stored_event *event);

/* Visits events in order of position. It ends under any traffic, as it leaves out what arrives
 * meanwhile, and an event that only changes its state is still visited exactly once. */
int events_walk(struct client *client, const struct walk *walk, event_visit_fn *visit,
                void *context, struct error *err);

/* Visits one event. Returns 1, or 0 when there is none. */
int events_visit(struct client *client, const char *endpoint, int64_t token, unsigned parts,
                 event_visit_fn *visit, void *context, struct error *err);

/* The position of the event with that token, 0 if there is none, or -1. */
int64_t events_position_of(struct client *client, const char *endpoint, int64_t token,
                           struct error *err);
/* The position of the last event stored, 0 before the first, or -1. */
int64_t events_last_position(struct client *client, struct error *err);
/* A position that lies before every event stored from that time on. */
int64_t events_position_before(int64_t wall_ms);

/* Sets token to the newest event that had this id, or to 0 when the id is not remembered. */
int events_token_of(struct client *client, const char *endpoint, struct slice id, int64_t *token,
                    struct error *err);
#endif
