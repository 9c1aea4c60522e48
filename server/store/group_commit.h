/* group_commit.h: each turn of the loop sends the events that wait to Redis as one batch, or to the
 * spool while Redis cannot take them or their endpoint is past its share. An idle Redis is never
 * kept waiting for a fuller batch. */
#ifndef STORE_GROUP_COMMIT_H
#define STORE_GROUP_COMMIT_H
#include "spool/spool.h"
#include "store/shares/shares.h"
#include "store/watch.h"

enum stored {
    STORED_NEW,
    STORED_DUPLICATE,
    STORED_IN_SPOOL,
    STORED_NOWHERE,
};

/* An endpoint's events in the spool, and what keeps them there. */
struct backlog {
    int64_t bytes;
    bool lacks_room;     /* in Redis */
    bool is_full;        /* the spool takes no more of them */
    const char *failure; /* why Redis refuses them, or NULL; borrowed */
};

struct group_commit *group_commit_new(struct event_base *loop, struct link *link,
                                      struct watch *watch, struct spool *spool,
                                      struct shares *shares);
/* Completes every submission. To do so, it also closes the link and the spool. */
void group_commit_close(struct group_commit *commit);

/* store.h describes these, as store_submit and so on. */
void group_commit_submit(struct group_commit *commit, const struct record *record,
                         void (*done)(void *context, enum stored stored), void *context);
void group_commit_push(struct group_commit *commit);
bool group_commit_is_healthy(const struct group_commit *commit);
struct backlog group_commit_backlog(const struct group_commit *commit, const char *endpoint);
const char *group_commit_write_failure(const struct group_commit *commit);

/* The shares have new figures, as they do soon after every new connection. */
void group_commit_note_shares(struct group_commit *commit);
#endif
