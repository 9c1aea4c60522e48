/* listing.h: the events that fit a filter. */
#ifndef OPERATIONS_EVENTS_LISTING_H
#define OPERATIONS_EVENTS_LISTING_H
#include "operations/common/period.h"
#include "operations/common/progress.h"
#include "store/query/events.h"
#include <cJSON.h>

/* Zeroed, it lists everything, newest first. */
struct listing {
    char *const *endpoints; /* patterns, as for words_choose */
    unsigned states;        /* a set, as in state.h */
    const char *type;       /* a pattern such as form.* */
    const char *search;     /* in the id, type, headers, query, body or hook output; see search.h */
    struct period period;   /* in which it was received */
    int64_t after, before;  /* positions, not included: the cursors */
    bool oldest_first;
    int64_t limit;
    int64_t timeout_ms; /* gives up a long search after this time, with a cursor to go on from */
    unsigned parts;     /* what visit needs beside the head */
    struct omissions
        *omissions; /* as for a walk; it also gets the damaged events that are visited */
    struct progress *progress;
};

/* Adds to states those that list names, with commas between. */
int listing_parse_states(const char *list, unsigned *states, struct error *err);

/* Sets next to 0 when the listing is complete. Otherwise next is a cursor for the rest: pass it as
 * listing.before, or as listing.after when the oldest come first. */
int listing_run(struct client *client, const struct listing *listing, event_visit_fn *visit,
                void *context, int64_t *next, struct error *err);

/* The members that docs/commands.md lists; last_error needs EVENT_ATTEMPT_LOG. */
cJSON *listing_event_json(const struct stored_event *event);
#endif
