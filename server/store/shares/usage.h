/* usage.h: who holds how much of Redis, and who may have more. No I/O and no clock. */
#ifndef STORE_SHARES_USAGE_H
#define STORE_SHARES_USAGE_H
#include "base/index.h"
#include "event/record.h"
#include "redis/protocol/reply.h"

/* What Redis spends on each, beside an event's content. prelude.lua charges the first. */
enum {
    USAGE_EVENT_BYTES = 700,
    USAGE_ID_BYTES = 180
};

struct account {
    char *endpoint;
    int64_t event_bytes, history_bytes; /* the second is a part of the first */
    int64_t id_count;
    int64_t reserved_bytes; /* for events that are on their way to Redis */
    int64_t wanted_bytes;   /* of the event that it was last refused, or 0 */
    bool keeps_history;     /* it could not be dropped, so others' goes first */
};

/* Starts zeroed. */
struct usage {
    int64_t limit_bytes;  /* 0 for none */
    int64_t used_bytes;   /* as Redis measures it */
    int64_t buffer_bytes; /* the part of that which its connections hold for the moment */
    int64_t stuck_bytes;  /* what the endpoints that may not overfill hold, beside history */
    struct account total;
    struct index accounts;
};

/* These read the replies to INFO memory, and to HGETALL of the accounts. */
void usage_read_memory(struct usage *usage, const redisReply *info);
void usage_read_accounts(struct usage *usage, const redisReply *fields);
void usage_release(struct usage *usage);

/* The account is opened if need be, and is valid until the release. */
struct account *usage_account(struct usage *usage, struct slice endpoint);
int64_t usage_held_bytes(const struct account *account);
int64_t usage_bytes_of(const struct record *record);
int64_t usage_free_bytes(const struct usage *usage);
/* Counts bytes that Redis has been given since its figures were read. */
void usage_add(struct usage *usage, struct account *account, int64_t bytes);
void usage_reserve(struct usage *usage, struct account *account, int64_t bytes); /* or gives back */

bool usage_allows(const struct usage *usage, const struct account *account, int64_t bytes);
/* Whether it may add that many bytes even to a Redis that is past its limit. */
bool usage_may_overfill(const struct usage *usage, const struct account *account, int64_t bytes);
/* Whose oldest history should go now, or NULL. */
struct account *usage_history_to_drop(const struct usage *usage);
/* Says what fills the share of an endpoint that must wait, and what to do. The caller frees it. */
char *usage_explain(const struct usage *usage, const struct account *account);
#endif
