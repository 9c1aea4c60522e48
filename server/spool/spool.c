/* The spool's state, which only the event loop touches. Threads get a writer or a batch. */
#include "spool/spool.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/pool.h"
#include "spool/spool_batch.h"
#include "spool/spool_files.h"
#include "spool/spool_writer.h"
#include "stats/stats.h"

enum {
    THREADS = 3, /* a write, a read that waits for erasure, and the rest */
    ROOM_CHECK_MS = 500,
    READ_RETRY_MS = 1000,
    LEAST_FREE_BYTES = 64 << 10,
};

/* A segment that is not yet deleted. Its size counts only what is durable. */
struct spool_segment {
    TAILQ_ENTRY(spool_segment) next;
    struct spool *spool;
    struct segment segment;
    int64_t position;
};

struct read {
    struct spool *spool;
    struct spool_segment *from; /* NULL for an empty spool */
    struct spool_batch batch;
    bool failed;
    void (*done)(void *context, const struct record *records, size_t count);
    void *context;
};

struct spool {
    char *state_dir;
    struct pool *pool;
    TAILQ_HEAD(segments, spool_segment) segments;
    int64_t backlog_bytes, cap_bytes, damaged;

    struct spool_appends waiting;
    struct spool_writer writer; /* belongs to a thread while is_writing */
    bool is_writing;
    struct read *read; /* from spool_read to spool_settle */

    struct timer *room_timer;
    int64_t wanted_bytes; /* of the last append, if the cap refused it */
    bool write_failed, disk_is_full;
    struct {
        bool with_probe, is_full;
    } check; /* belongs to a thread while the timer is not running */
    struct log_limit failures;
};

static void add_backlog(struct spool *spool, int64_t bytes)
{
    spool->backlog_bytes += bytes;
    stats_set(GAUGE_SPOOL_BYTES, spool->backlog_bytes);
}

static void add_damaged(struct spool *spool, int64_t records)
{
    spool->damaged += records;
    stats_set(GAUGE_SPOOL_DAMAGED_RECORDS, spool->damaged);
}

static void add_segment(struct spool *spool, const struct segment *segment, int64_t position)
{
    struct spool_segment *held = memory_zeroed(sizeof *held);
    *held = (struct spool_segment){.spool = spool, .segment = *segment, .position = position};
    TAILQ_INSERT_TAIL(&spool->segments, held, next);
}

static void delete_segment(void *context)
{
    struct spool_segment *held = context;
    segment_delete(held->spool->writer.file.folder, &held->segment);
}

static void delete_drained(struct spool *spool)
{
    struct spool_segment *oldest;
    while ((oldest = TAILQ_FIRST(&spool->segments)) && oldest->position >= oldest->segment.bytes) {
        if (!TAILQ_NEXT(oldest, next)) {
            if (spool->is_writing)
                return;
            segment_close(&spool->writer.file, &(struct error){0});
        }
        TAILQ_REMOVE(&spool->segments, oldest, next);
        pool_run(spool->pool, delete_segment, free, oldest);
    }
}

/* Appending. */

static void write_group(void *context)
{
    spool_writer_write(&((struct spool *)context)->writer);
}

static void note_write(struct spool *spool)
{
    const struct spool_writer *writer = &spool->writer;
    if (writer->refused) {
        spool->write_failed = true;
        if (log_limit_allows(&spool->failures, 1))
            log_error("spool.failed", LOG_TEXT("folder", writer->file.folder),
                      LOG_TEXT("error", writer->err.message));
    }
    if (!writer->stored)
        return;
    spool->write_failed = false;
    struct spool_segment *newest = TAILQ_LAST(&spool->segments, segments);
    if (newest && newest->segment.number == writer->file.segment.number)
        newest->segment = writer->file.segment;
    else
        add_segment(spool, &writer->file.segment, SEGMENT_HEADER_BYTES);
}

static void start_write(struct spool *spool);

static void on_written(void *context)
{
    struct spool *spool = context;
    struct spool_writer *writer = &spool->writer;
    note_write(spool);
    for (size_t i = 0; i < writer->stored + writer->refused; i++) {
        struct spool_append *append = STAILQ_FIRST(&writer->group);
        STAILQ_REMOVE_HEAD(&writer->group, next);
        if (writer->refused)
            add_backlog(spool, -frame_bytes(&append->parts));
        spool_append_finish(append, !writer->refused);
    }
    spool->is_writing = false;
    start_write(spool);
    delete_drained(spool);
}

static void start_write(struct spool *spool)
{
    if (spool->is_writing)
        return;
    STAILQ_CONCAT(&spool->writer.group, &spool->waiting);
    spool->is_writing = !STAILQ_EMPTY(&spool->writer.group);
    if (spool->is_writing)
        pool_run(spool->pool, write_group, on_written, spool);
}

static void do_nothing(void *context)
{
    (void)context;
}

static void refuse(void *append)
{
    spool_append_finish(append, false);
}

void spool_append(struct spool *spool, const struct record *record,
                  void (*done)(void *context, bool stored), void *context)
{
    struct spool_append *append = spool_append_new(record);
    append->done = done;
    append->context = context;
    int64_t bytes = frame_bytes(&append->parts);
    if (bytes > spool->cap_bytes - spool->backlog_bytes) {
        spool->wanted_bytes = bytes;
        if (log_limit_allows(&spool->failures, 1))
            log_error("spool.full", LOG_NUMBER("bytes", spool->backlog_bytes),
                      LOG_NUMBER("spool_size", spool->cap_bytes));
        pool_run(spool->pool, do_nothing, refuse, append);
        return;
    }
    spool->wanted_bytes = 0;
    add_backlog(spool, bytes);
    STAILQ_INSERT_TAIL(&spool->waiting, append, next);
    start_write(spool);
}

/* Draining. */

static void read_batch(void *context)
{
    struct read *read = context;
    struct error err;
    read->failed = read->from && spool_batch_read(&read->batch, &err) < 0;
    if (!read->failed)
        return;
    /* The fault may pass, so nothing is given up. The pause keeps the caller from spinning. */
    char *path = segment_path(read->batch.folder, &read->batch.segment);
    log_error("spool.unreadable", LOG_TEXT("file", path), LOG_TEXT("error", err.message));
    free(path);
    clock_sleep_ms(READ_RETRY_MS);
}

static void release_batch(void *context)
{
    struct read *read = context;
    if (read->from)
        spool_batch_release(&read->batch);
}

static void on_read(void *context)
{
    struct read *read = context;
    struct spool *spool = read->spool;
    add_damaged(spool, read->batch.damaged);
    if (read->from && !read->failed && read->batch.count == 0) {
        /* Nothing readable was left in that segment, but there may be in the next. */
        struct read again = *read;
        spool_settle(spool, 0);
        spool_read(spool, again.batch.max_count, again.batch.max_bytes, again.done, again.context);
        return;
    }
    read->done(read->context, read->batch.records, read->batch.count);
}

void spool_read(struct spool *spool, size_t max_count, size_t max_bytes,
                void (*done)(void *context, const struct record *records, size_t count),
                void *context)
{
    struct read *read = spool->read = memory_zeroed(sizeof *read);
    *read = (struct read){.spool = spool, .done = done, .context = context};
    struct spool_segment *oldest = TAILQ_FIRST(&spool->segments);
    if (oldest && oldest->position < oldest->segment.bytes) {
        read->from = oldest;
        read->batch = (struct spool_batch){.folder = spool->writer.file.folder,
                                           .segment = oldest->segment,
                                           .position = oldest->position,
                                           .max_count = max_count,
                                           .max_bytes = max_bytes};
    }
    pool_run(spool->pool, read_batch, on_read, read);
}

void spool_settle(struct spool *spool, size_t drained)
{
    struct read *read = spool->read;
    spool->read = NULL;
    if (drained)
        read->batch.position = read->batch.frames[drained - 1].end;
    if (read->from) {
        add_backlog(spool, read->from->position - read->batch.position);
        read->from->position = read->batch.position;
    }
    /* The next read waits for this job, which holds the folder's lock. */
    pool_run(spool->pool, release_batch, free, read);
    delete_drained(spool);
}

/* Room. */

/* Free space tells of a full disk before any write fails. Only a write tells of the end of a
 * quota or of an I/O error. */
static void check_room(void *context)
{
    struct spool *spool = context;
    spool->check.is_full =
        segment_disk_room(spool->state_dir).free_bytes < LEAST_FREE_BYTES ||
        (spool->check.with_probe && !spool_writer_probe(spool->writer.file.folder));
}

static void on_room_checked(void *context)
{
    struct spool *spool = context;
    spool->disk_is_full = spool->check.is_full;
    if (spool->check.with_probe && !spool->check.is_full)
        spool->write_failed = false;
    timer_start(spool->room_timer, ROOM_CHECK_MS);
}

static void on_room_timer(void *context)
{
    struct spool *spool = context;
    spool->check.with_probe = spool->write_failed;
    pool_run(spool->pool, check_room, on_room_checked, spool);
}

bool spool_has_room(const struct spool *spool)
{
    /* A record larger than the whole cap must not leave an empty spool without room. */
    int64_t wanted = spool->backlog_bytes && spool->wanted_bytes ? spool->wanted_bytes : 1;
    return !spool->write_failed && !spool->disk_is_full &&
           wanted <= spool->cap_bytes - spool->backlog_bytes;
}

int64_t spool_backlog_bytes(const struct spool *spool)
{
    return spool->backlog_bytes;
}

void spool_set_cap(struct spool *spool, int64_t cap_bytes)
{
    spool->cap_bytes = cap_bytes;
}

/* Opening and closing. */

static int adopt(struct spool *spool, const struct segment *segment, struct error *err)
{
    struct segment_reader reader;
    if (segment_open(&reader, spool->writer.file.folder, segment, err) < 0)
        return -1;
    if (reader.header_is_damaged) {
        char *path = segment_path(spool->writer.file.folder, segment);
        log_error("spool.damaged", LOG_TEXT("file", path), LOG_NUMBER("offset", 0),
                  LOG_NUMBER("bytes", SEGMENT_HEADER_BYTES));
        free(path);
        add_damaged(spool, 1);
    }
    if (reader.bookmark < segment->bytes) {
        add_segment(spool, segment, reader.bookmark);
        add_backlog(spool, segment->bytes - reader.bookmark);
    } else {
        segment_delete(spool->writer.file.folder, segment);
    }
    spool->writer.file.segment.number = segment->number;
    segment_release(&reader);
    return 0;
}

struct spool *spool_open(struct event_base *loop, const char *state_dir, int64_t cap_bytes,
                         struct error *err)
{
    struct spool *spool = memory_zeroed(sizeof *spool);
    *spool = (struct spool){.state_dir = memory_copy_text(state_dir),
                            .pool = pool_new(loop, THREADS),
                            .cap_bytes = cap_bytes,
                            .writer.file = {.folder = spool_folder(state_dir), .fd = -1},
                            .room_timer = timer_new(loop, on_room_timer, spool)};
    TAILQ_INIT(&spool->segments);
    STAILQ_INIT(&spool->waiting);
    STAILQ_INIT(&spool->writer.group);
    add_backlog(spool, 0);
    add_damaged(spool, 0);

    struct segment_list list;
    int result = segment_list(spool->writer.file.folder, &list, err);
    for (size_t i = 0; result == 0 && i < list.count; i++)
        result = adopt(spool, &list.segments[i], err);
    free(list.segments);
    if (result < 0) {
        spool_close(spool);
        return NULL;
    }
    check_room(spool);
    on_room_checked(spool);
    return spool;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    pool_free(spool->pool);
    if (spool->read)
        release_batch(spool->read);
    free(spool->read);
    timer_free(spool->room_timer);
    segment_close(&spool->writer.file, &(struct error){0});
    for (struct spool_segment *held = TAILQ_FIRST(&spool->segments), *next; held; held = next) {
        next = TAILQ_NEXT(held, next);
        free(held);
    }
    free(spool->writer.file.folder);
    free(spool->state_dir);
    free(spool);
}
