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
};

/* One event on its way. Starts zeroed, but for record. */
struct batch_item {
    const struct record *record;
    enum batch_item_state state;
    int64_t token;
    size_t unsent_bytes; /* of a large body */
};

void batch_item_begin(struct batch_item *item); /* gives it a token, unless it is under way */

/* A large body goes piece by piece, and the last piece completes it. */
bool batch_item_is_large(const struct batch_item *item);
size_t batch_item_piece_bytes(const struct batch_item *item);
bool batch_item_is_completed_now(const struct batch_item *item);
void batch_item_add_piece(struct command *command, const struct batch_item *item);

/* Starts a command on one of its endpoint's keys. */
struct command batch_item_key_command(const char *prefix, const char *verb,
                                      const struct batch_item *item, const char *key,
                                      int64_t token);

/* For items of one endpoint: first the one, then the other, which says which are new. */
struct command batch_items_write_command(const char *prefix, struct batch_item *const *items,
                                         size_t count);
struct command batch_items_accept_command(const char *prefix, struct batch_item *const *items,
                                          size_t count);
#endif
