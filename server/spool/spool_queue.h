/* spool_queue.h: one endpoint's part of the spool: its segments, in order. Only the event loop
 * touches it. The pool's threads get a writer or a batch. */
#ifndef SPOOL_SPOOL_QUEUE_H
#define SPOOL_SPOOL_QUEUE_H
#include "os/log.h"
#include "os/pool.h"
#include "spool/spool_writer.h"

/* What all queues have in common. */
struct spool_queues {
    char *state_dir, *folder;
    struct pool *pool;
    TAILQ_HEAD(, spool_queue) waiting; /* those that hold anything */
    size_t waiting_count;
    int64_t bytes, damaged;
    uint64_t last_number; /* of a segment */
    bool write_failed;
    struct log_limit failures;
};

struct spool_queue {
    TAILQ_ENTRY(spool_queue) next_waiting;
    struct spool_queues *all;
    char *endpoint;
    TAILQ_HEAD(spool_segments, spool_segment) segments;
    int64_t bytes;
    int64_t refused_bytes; /* of the last append, if there was no room for it */
    bool is_stalled;       /* as its last append said */
    struct spool_appends appends;
    struct spool_writer writer; /* a thread's, while is_writing */
    bool is_writing;
};

struct spool_queue *spool_queue_new(struct spool_queues *all, struct slice endpoint);
void spool_queue_free(struct spool_queue *queue); /* after the pool */

/* Takes in a segment that is on disk, ahead of those that the queue has. */
int spool_queue_adopt(struct spool_queue *queue, const struct segment *segment, struct error *err);
void spool_queue_append(struct spool_queue *queue, struct spool_append *append);

/* As spool_read and spool_settle. */
struct spool_read;
typedef void spool_read_fn(void *context, const struct record *records, size_t count);
struct spool_read *spool_queue_read(struct spool_queue *queue, size_t max_count, size_t max_bytes,
                                    spool_read_fn *done, void *context);
void spool_queue_settle(struct spool_read *read, size_t drained);
void spool_queue_abandon(struct spool_read *read); /* after the pool has been freed */
#endif
