/* backup_item.h: the things that a backup holds, and their bytes. */
#ifndef OPERATIONS_BACKUP_BACKUP_ITEM_H
#define OPERATIONS_BACKUP_BACKUP_ITEM_H
#include "store/query/events.h"
#include "store/query/ids.h"

enum item_kind {
    ITEM_REJECTION,
    ITEM_SPOOLED,
    ITEM_ID,
    ITEM_ENDPOINT,
    ITEM_EVENT,
    ITEM_END,
    ITEM_KINDS,
};

/* Everything is borrowed. */
struct item {
    enum item_kind kind;
    union {
        struct slice rejection; /* as rejection_files_add takes it */
        struct record spooled;
        struct remembered id;
        struct {
            struct slice name;
            bool paused;
        } endpoint;
        struct stored_event event;
        int64_t ended_ms;
    };
};

void item_encode(struct buffer *out, const struct item *item);
/* Refuses what could not be restored. The item borrows from content. */
bool item_decode(enum item_kind kind, struct slice content, struct item *item);
#endif
