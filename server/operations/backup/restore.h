/* restore.h: brings a backup into a store, with every endpoint paused. */
#ifndef OPERATIONS_BACKUP_RESTORE_H
#define OPERATIONS_BACKUP_RESTORE_H
#include "operations/backup/backup_file.h"
#include "operations/backup/restored_ids.h"
#include "operations/common/placement.h"
#include "operations/common/progress.h"

/* What to do when the store is not empty. */
enum restore_mode {
    RESTORE_REFUSES,
    RESTORE_REPLACES,
    RESTORE_MERGES,
};

struct backup_endpoint {
    char *name;
    bool was_paused;
};

/* The caller sets a seekable file, a mode and perhaps progress. The rest is filled in. */
struct restore {
    FILE *file;
    enum restore_mode mode;
    struct progress *progress;

    int64_t made_ms, counts[ITEM_KINDS];
    int64_t event_bytes, largest_body_bytes; /* of those that were in Redis */
    struct backup_endpoint *endpoints;
    size_t endpoint_count;

    int64_t events_added;
    struct restored_ids ids;
    struct placed from_spool;
    int64_t rejections_added;
};

/* Reads and checks the whole file. Must come first. */
int restore_inspect(struct restore *restore, struct error *err);
/* Rejections come back only where no receiver runs and none are kept. */
int restore_run(struct restore *restore, struct client *client, struct error *err);
void restore_release(struct restore *restore);
#endif
