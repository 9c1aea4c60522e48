/* batch_item.h: one event of a batch, and the commands that store it. */
#ifndef STORE_ACCEPT_BATCH_ITEM_H
#define STORE_ACCEPT_BATCH_ITEM_H
#include "redis/protocol/command.h"

enum {
    BATCH_MAX_EVENTS = 512,
    BATCH_MAX_BYTES = RECORD_PIECE_BYTES
};

enum batch_item_state {
    BATCH_ITEM_UNSTORED, /* a large body takes several batches */
    BATCH_ITEM_NEW,
    BATCH_ITEM_DUPLICATE,
    BATCH_ITEM_FAILED, /* send it again, as a new item */
};

/* The caller sets record and may_overfill, and zeroes the rest. */
struct batch_item {
    const struct record *record;
    bool may_overfill; /* it is stored even if Redis is past its limit */
    enum batch_item_state state;
    const char *failure; /* why it failed; valid only while the batch calls done */
    int64_t token;
    size_t sent_bytes, piece_bytes; /* of the body: in earlier batches, and in this one */
    bool is_last_piece, is_body_separate;
    const struct batch_item *original; /* in this batch, whose body Redis copies; or NULL */
};

/* Prepares the item for its next batch, with a token and the next piece of its body. */
void batch_item_begin(struct batch_item *item);
/* Has Redis copy its body from an earlier item of the batch, if they have the same and it gains. */
void batch_item_try_copying(struct batch_item *item, struct batch_item *earlier);

/* The items of one endpoint that a batch completes. */
struct item_group {
    const char *prefix;
    struct batch_item *const *items;
    size_t count;
};

struct command item_group_write(struct item_group group); /* writes their records */
/* Then runs accept.lua on all of the batch's groups. */
struct command item_groups_accept(const struct item_group *groups, size_t count);
/* Does both in one script, which a full Redis does not refuse. No body may be separate. */
struct command item_groups_overfill(const struct item_group *groups, size_t count);
struct command item_group_delete(struct item_group group); /* deletes their records */
#endif
