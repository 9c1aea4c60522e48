#include "spool/spool_queue.h"
#include "base/memory.h"
#include "os/damage.h"
#include "spool/spool_batch.h"
#include "stats/stats.h"
#include <errno.h>
#include <sys/param.h>

enum {
    MOST_OPEN_FILES = 64 /* with more endpoints waiting, each file is closed after its write */
};

/* A segment that is not yet deleted. Its size counts only what is durable. */
struct spool_segment {
    TAILQ_ENTRY(spool_segment) next;
    const char *folder;
    struct segment segment;
    int64_t position;
};

struct spool_read {
    struct spool_queue *queue;
    struct spool_segment *from; /* NULL while nothing is durable */
    struct spool_batch batch;
    spool_read_fn *done;
    void *context;
};

struct spool_queue *spool_queue_new(struct spool_queues *all, struct slice endpoint)
{
    struct spool_queue *queue = memory_zeroed(sizeof *queue);
    queue->all = all;
    queue->endpoint = memory_copy_slice(endpoint);
    queue->writer.file = segment_writer_for(all->folder, endpoint);
    TAILQ_INIT(&queue->segments);
    STAILQ_INIT(&queue->appends);
    STAILQ_INIT(&queue->writer.group);
    return queue;
}

void spool_queue_free(struct spool_queue *queue)
{
    segment_close(&queue->writer.file, &(struct error){0});
    for (struct spool_segment *held = TAILQ_FIRST(&queue->segments), *next; held; held = next) {
        next = TAILQ_NEXT(held, next);
        free(held);
    }
    free(queue->endpoint);
    free(queue);
}

static void add_bytes(struct spool_queue *queue, int64_t bytes)
{
    struct spool_queues *all = queue->all;
    if (bytes && queue->bytes == 0) {
        TAILQ_INSERT_TAIL(&all->waiting, queue, next_waiting);
        all->waiting_count++;
    } else if (bytes && queue->bytes + bytes == 0) {
        TAILQ_REMOVE(&all->waiting, queue, next_waiting);
        all->waiting_count--;
    }
    queue->bytes += bytes;
    all->bytes += bytes;
    stats_set(GAUGE_SPOOL_BYTES, all->bytes);
}

static void add_damaged(struct spool_queues *all, int64_t records)
{
    all->damaged += records;
    stats_set(GAUGE_SPOOL_DAMAGED_RECORDS, all->damaged);
}

static struct spool_segment *hold(const struct spool_queue *queue, const struct segment *segment,
                                  int64_t position)
{
    struct spool_segment *held = memory_zeroed(sizeof *held);
    *held = (struct spool_segment){
        .folder = queue->all->folder, .segment = *segment, .position = position};
    return held;
}

int spool_queue_adopt(struct spool_queue *queue, const struct segment *segment, struct error *err)
{
    const char *folder = queue->all->folder;
    struct segment_reader reader;
    if (segment_open(&reader, folder, segment, err) < 0)
        return -1;
    if (reader.header_is_damaged) {
        char *path = segment_path(folder, segment);
        log_error("spool.damaged", LOG_TEXT("file", path), LOG_NUMBER("offset", 0),
                  LOG_NUMBER("bytes", SEGMENT_HEADER_BYTES));
        free(path);
        add_damaged(queue->all, 1);
        damage_record(queue->all->state_dir, queue->endpoint,
                      "The header of a file of the spool was damaged. Its events are still read, "
                      "but check the disk.");
    }
    if (reader.bookmark < segment->bytes) {
        struct spool_segment *held = hold(queue, segment, reader.bookmark);
        TAILQ_INSERT_HEAD(&queue->segments, held, next);
        add_bytes(queue, segment->bytes - reader.bookmark);
    } else {
        segment_delete(folder, segment);
    }
    segment_release(&reader);
    return 0;
}

static void delete_segment(void *context)
{
    struct spool_segment *held = context;
    segment_delete(held->folder, &held->segment);
}

static void delete_drained(struct spool_queue *queue)
{
    struct spool_segment *oldest;
    while ((oldest = TAILQ_FIRST(&queue->segments)) && oldest->position >= oldest->segment.bytes) {
        if (!TAILQ_NEXT(oldest, next)) {
            if (queue->is_writing)
                return;
            segment_close(&queue->writer.file, &(struct error){0});
        }
        TAILQ_REMOVE(&queue->segments, oldest, next);
        pool_run(queue->all->pool, delete_segment, free, oldest);
    }
}

static void write_group(void *context)
{
    spool_writer_write(&((struct spool_queue *)context)->writer);
}

static void note_write(struct spool_queue *queue)
{
    struct spool_queues *all = queue->all;
    const struct spool_writer *writer = &queue->writer;
    const struct segment *written = &writer->file.segment;
    all->last_number = MAX(all->last_number, written->number);
    if (writer->refused) {
        all->write_failed = true;
        if (log_limit_allows(&all->failures, 1))
            log_error("spool.failed", LOG_TEXT("folder", all->folder),
                      LOG_TEXT("error", writer->err.message));
    }
    if (!writer->stored)
        return;
    all->write_failed = false;
    struct spool_segment *newest = TAILQ_LAST(&queue->segments, spool_segments);
    if (newest && newest->segment.number == written->number) {
        newest->segment = *written;
    } else {
        newest = hold(queue, written, SEGMENT_HEADER_BYTES);
        TAILQ_INSERT_TAIL(&queue->segments, newest, next);
    }
}

static void start_write(struct spool_queue *queue);

static void on_written(void *context)
{
    struct spool_queue *queue = context;
    struct spool_writer *writer = &queue->writer;
    note_write(queue);
    for (size_t i = 0; i < writer->stored + writer->refused; i++) {
        struct spool_append *append = STAILQ_FIRST(&writer->group);
        STAILQ_REMOVE_HEAD(&writer->group, next);
        if (writer->refused)
            add_bytes(queue, -frame_bytes(&append->parts));
        spool_append_finish(append, !writer->refused);
    }
    queue->is_writing = false;
    start_write(queue);
    delete_drained(queue);
}

static void start_write(struct spool_queue *queue)
{
    struct spool_writer *writer = &queue->writer;
    if (queue->is_writing)
        return;
    STAILQ_CONCAT(&writer->group, &queue->appends);
    queue->is_writing = !STAILQ_EMPTY(&writer->group);
    if (!queue->is_writing)
        return;
    if (writer->file.fd < 0)
        writer->file.segment.number = queue->all->last_number;
    writer->closes_file = queue->all->waiting_count > MOST_OPEN_FILES;
    pool_run(queue->all->pool, write_group, on_written, queue);
}

void spool_queue_append(struct spool_queue *queue, struct spool_append *append)
{
    add_bytes(queue, frame_bytes(&append->parts));
    STAILQ_INSERT_TAIL(&queue->appends, append, next);
    start_write(queue);
}

static void read_batch(void *context)
{
    struct spool_read *read = context;
    struct error err;
    if (!read->from || spool_batch_read(&read->batch, &err) == 0)
        return;
    /* The fault may pass, so nothing is given up. Unlike a shortage, these two need a person. */
    if (errno == EIO || errno == EACCES)
        damage_record(read->batch.state_dir, read->batch.segment.label,
                      "A file of the spool cannot be read, so its events wait. The "
                      "spool.unreadable line in the log names it.");
    char *path = segment_path(read->batch.folder, &read->batch.segment);
    log_error("spool.unreadable", LOG_TEXT("file", path), LOG_TEXT("error", err.message));
    free(path);
}

static void release_batch(void *context)
{
    struct spool_read *read = context;
    if (read->from)
        spool_batch_release(&read->batch);
}

static void on_read(void *context)
{
    struct spool_read *read = context;
    add_damaged(read->queue->all, read->batch.damaged);
    read->done(read->context, read->batch.records, read->batch.count);
}

struct spool_read *spool_queue_read(struct spool_queue *queue, size_t max_count, size_t max_bytes,
                                    spool_read_fn *done, void *context)
{
    struct spool_read *read = memory_zeroed(sizeof *read);
    *read = (struct spool_read){.queue = queue, .done = done, .context = context};
    struct spool_segment *oldest = TAILQ_FIRST(&queue->segments);
    if (oldest && oldest->position < oldest->segment.bytes) {
        read->from = oldest;
        read->batch = (struct spool_batch){.state_dir = queue->all->state_dir,
                                           .folder = queue->all->folder,
                                           .segment = oldest->segment,
                                           .position = oldest->position,
                                           .max_count = max_count,
                                           .max_bytes = max_bytes};
    }
    pool_run(queue->all->pool, read_batch, on_read, read);
    return read;
}

void spool_queue_settle(struct spool_read *read, size_t drained)
{
    struct spool_queue *queue = read->queue;
    if (drained)
        read->batch.position = read->batch.frames[drained - 1].end;
    if (read->from) {
        add_bytes(queue, read->from->position - read->batch.position);
        read->from->position = read->batch.position;
    }
    /* This job releases the folder's lock, for which the next read waits. */
    pool_run(queue->all->pool, release_batch, free, read);
    delete_drained(queue);
}

void spool_queue_abandon(struct spool_read *read)
{
    release_batch(read);
    free(read);
}
