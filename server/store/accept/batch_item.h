/* batch_item.h: one event of a batch, and the commands that store it. */
#ifndef STORE_ACCEPT_BATCH_ITEM_H
#define STORE_ACCEPT_BATCH_ITEM_H
#include "redis/protocol/command.h"

enum {
    BATCH_MAX_EVENTS = 512,
    BATCH_MAX_BYTES = RECORD_PIECE_BYTES
};

enum entry_state {
    ENTRY_UNSTORED, /* a large body takes several batches */
    ENTRY_NEW,
    ENTRY_DUPLICATE,
};

/* One event on its way. Starts zeroed, but for record. */
struct entry {
    const struct record *record;
    enum entry_state state;
    int64_t token;
    size_t unsent_bytes; /* of a large body */
};

void entry_begin(struct entry *entry); /* gives it a token, unless it is under way */

/* A large body goes piece by piece, and the last piece completes it. */
bool entry_is_large(const struct entry *entry);
size_t entry_piece_bytes(const struct entry *entry);
bool entry_is_completed_now(const struct entry *entry);
void entry_add_piece(struct command *command, const struct entry *entry);

/* Starts a command on one of its endpoint's keys. */
struct command entry_key_command(const char *prefix, const char *verb, const struct entry *entry,
                                 const char *key, int64_t token);

/* For entries of one endpoint: first the one, then the other, which says which are new. */
struct command entries_write_command(const char *prefix, struct entry *const *entries,
                                     size_t count);
struct command entries_accept_command(const char *prefix, struct entry *const *entries,
                                      size_t count);
#endif
