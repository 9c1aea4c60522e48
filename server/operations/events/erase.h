/* erase.h: removes whatever holds a text, wherever this machine and its Redis keep it. */
#ifndef OPERATIONS_EVENTS_ERASE_H
#define OPERATIONS_EVENTS_ERASE_H
#include "operations/common/progress.h"
#include "store/query/omissions.h"

enum finding_place {
    FOUND_IN_EVENT,
    FOUND_IN_OUTPUT, /* alone: the event is somebody else's, and stays */
    FOUND_IN_SPOOL,
    FOUND_IN_REJECTION,
    FINDING_PLACES,
};

/* Everything is borrowed. */
struct finding {
    enum finding_place place;
    struct slice endpoint, id;
    const char *state;
    int64_t received_ms;
    struct slice excerpt;
};

struct erasure {
    const char *search;
    /* Patterns, as for words_choose. A rejection belongs to every endpoint on its path. */
    char *const *endpoints;
    bool only_lists;
    void (*found)(void *context, const struct finding *finding);
    void *context;
    struct omissions *omissions; /* gets the damaged events in which the text was not found, too */
    struct progress *progress;
};

/* Data moves from the spool and the rejections to Redis, so call these in this order. Ids stay
 * remembered. What is erased from Redis is in its files until aof_rewrite. */
int erase_from_files(const struct config *config, const struct erasure *erasure, struct error *err);
int erase_from_redis(struct client *client, const struct erasure *erasure, struct error *err);
#endif
