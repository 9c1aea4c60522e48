/* event_batch.h: loads the records, attempt logs and standing of a few events, of any endpoints. */
#ifndef STORE_QUERY_EVENT_BATCH_H
#define STORE_QUERY_EVENT_BATCH_H
#include "store/query/cursors.h"
#include "store/queue/waiting.h"

enum {
    EVENT_BATCH_ROWS = 128
};

enum batch_part {
    BATCH_RECORDS = 1,
    BATCH_LOGS = 2,
    BATCH_STANDINGS = 4,
    BATCH_REASONS = 8, /* why they wait */
    BATCH_BODIES = 16, /* those that are separate from the records, unless they are large */
};

/* The replies for one endpoint's events. */
struct event_group {
    struct cursor *cursor;
    redisReply *standings, *reasons, *records;
    size_t count;
    bool has_waiting; /* when their page was read */
};

/* Starts zeroed. */
struct event_batch {
    struct event_entry {
        struct row row;
        struct event_group *group;
        size_t index;           /* in its group */
        const redisReply *body; /* or NULL */
    } entries[EVENT_BATCH_ROWS];
    struct event_group groups[EVENT_BATCH_ROWS];
    size_t count, group_count;
    redisReply *logs, *bodies;
    unsigned parts;
    redisReply **last; /* of the replies that were asked for */
};

struct event_standing {
    bool has_gone;
    enum state state;
    int64_t position, attempts, timer_ms, version;
};

void event_batch_add(struct event_batch *batch, const struct row *row);
void event_batch_empty(struct event_batch *batch); /* only after client_wait */

/* Redis goes to work on it at once. The standing is read first, so a log is never behind it. */
int event_batch_ask(struct event_batch *batch, struct client *client, unsigned parts,
                    struct error *err);
/* For a batch that is not empty. Omits the endpoints that failed, and returns the bytes loaded, or
 * -1. */
int64_t event_batch_wait(struct event_batch *batch, struct client *client, struct cursors *cursors,
                         struct error *err);

/* These are for an event whose endpoint is not omitted. What is absent is empty. */
struct slice event_batch_record(const struct event_batch *batch, size_t at);
struct slice event_batch_body(const struct event_batch *batch, size_t at);
struct slice event_batch_log(const struct event_batch *batch, size_t at);
struct event_standing event_batch_standing(const struct event_batch *batch, size_t at);
struct waiting event_batch_waiting(const struct event_batch *batch, size_t at,
                                   const struct config *config);
#endif
