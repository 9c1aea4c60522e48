/* waiting.h: why an event has not started. Reading that blocks. */
#ifndef STORE_QUEUE_WAITING_H
#define STORE_QUEUE_WAITING_H
#include "redis/client.h"

/* Where several hold, an event is given the first. */
enum waiting_reason {
    WAITING_NONE, /* it is neither pending nor retrying */
    WAITING_PAUSE,
    WAITING_RETRY_AFTER,
    WAITING_RETRY,
    WAITING_KEY,
    WAITING_DEBOUNCE,
    WAITING_RATE,
    WAITING_TURN,
    WAITING_UNCONFIGURED, /* no hook is configured for its endpoint */
};

struct waiting {
    enum waiting_reason reason;
    int64_t until_ms; /* 0 where that is not known */
};

/* Starts a question about that many events, whose tokens the caller adds. */
struct command waiting_command(const struct client *client, const char *endpoint, size_t count);
/* Reads one element of its reply. */
struct waiting waiting_read(const struct config *config, const char *endpoint,
                            const redisReply *reply);
const char *waiting_name(struct waiting waiting);
/* Adds a sentence for people. */
void waiting_explain(struct buffer *out, struct waiting waiting);
#endif
