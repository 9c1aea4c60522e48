/* changes.h: what an operator does to stored events. Blocks, and works on a full Redis. */
#ifndef STORE_QUERY_CHANGES_H
#define STORE_QUERY_CHANGES_H
#include "event/state.h"
#include "redis/client.h"

enum {
    CHANGES_AT_ONCE = 200
};

enum change {
    CHANGE_REPLAY, /* pending again, in its old place, from attempt 1 */
    CHANGE_DELETE, /* its id stays remembered */
    CHANGE_ERASE,  /* as delete, even while it runs */
};

enum change_outcome {
    OUTCOME_CHANGED,
    OUTCOME_RUNNING, /* left alone */
    OUTCOME_MISSING,
    OUTCOME_OUTDATED, /* left alone, since it has another version by now */
};

enum {
    CHANGE_OUTCOMES = OUTCOME_OUTDATED + 1
};

/* Changes the events with those tokens in one step. Give it CHANGES_AT_ONCE at most. Unless
 * versions is NULL, it changes only those that still have theirs. */
int changes_apply_each(struct client *client, enum change change, const char *endpoint,
                       const int64_t *tokens, const int64_t *versions, size_t count,
                       enum change_outcome *outcomes, struct error *err);

/* Changes the next few events of those states past the position *after and up to last, and moves
 * *after on. Returns how many. */
int changes_apply_next(struct client *client, enum change change, const char *endpoint,
                       unsigned states, int64_t *after, int64_t last, struct error *err);

/* Puts one line of an attempt log in place of another. Both come without their line end. */
int changes_replace_attempt(struct client *client, const char *endpoint, int64_t token,
                            struct slice line, struct slice replacement, struct error *err);

int changes_set_paused(struct client *client, const char *endpoint, bool paused, struct error *err);
/* How many claimed events a receiver that has not seen the pause may yet start, or -1. */
int changes_count_unsettled(struct client *client, const char *endpoint, struct error *err);

/* Deletes all that Redis holds of the endpoint, its ids included. */
int changes_purge(struct client *client, const char *endpoint, struct error *err);
#endif
