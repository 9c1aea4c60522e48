/* spool_batch.h: records on their way from one segment to Redis. Both calls block. */
#ifndef SPOOL_SPOOL_BATCH_H
#define SPOOL_SPOOL_BATCH_H
#include "event/record.h"
#include "segment/segment.h"

struct spool_batch {
    /* What to read. */
    const char *state_dir, *folder;
    struct segment segment;
    size_t max_count, max_bytes;
    int64_t position; /* all before it is dealt with; the read moves it past what is unreadable */

    /* What was read. */
    struct record *records;
    struct frame *frames; /* the one that each record borrows from */
    size_t count;
    int64_t damaged;

    struct segment_reader reader;
    int lock;
};

/* Holds off erasure until the release, which must follow whatever this returns. */
int spool_batch_read(struct spool_batch *batch, struct error *err);
/* Saves the position in the segment. */
void spool_batch_release(struct spool_batch *batch);
#endif
