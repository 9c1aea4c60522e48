#include "spool/spool.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/share.h"
#include "spool/spool_files.h"
#include "spool/spool_import.h"
#include "spool/spool_queue.h"
#include <sys/param.h>

enum {
    THREADS = 5, /* for the writes of a few endpoints, beside a read that waits for erasure */
    DISK_CHECK_MS = 500,
    LEAST_FREE_BYTES = 64 << 10,
};

/* A look at the disk. A thread has it while the timer is not running. */
struct disk_check {
    bool with_probe, has_failed, has_imports;
    int64_t free_bytes;
};

struct spool {
    struct spool_queues queues;
    struct index by_endpoint;
    struct spool_read *read; /* from spool_read to spool_settle */
    uint64_t last_import;    /* the number of the newest imported segment that was adopted */

    int64_t cap_bytes;
    int64_t disk_bytes; /* what the spool held at the last check, plus what was free */
    bool disk_is_full;
    struct disk_check check;
    struct timer *next_check;
};

static struct spool_queue *queue_of(struct spool *spool, struct slice endpoint)
{
    struct spool_queue *queue = index_find(&spool->by_endpoint, endpoint);
    if (!queue) {
        queue = spool_queue_new(&spool->queues, endpoint);
        index_put(&spool->by_endpoint, queue->endpoint, queue);
    }
    return queue;
}

/* A small disk is shared like a small spool_size. Otherwise one endpoint could fill it, and stop
 * the private Redis that lives there too. The disk's figure may be half a second old, so for an
 * endpoint that holds nothing, the write itself decides. */
static bool has_room_for(const struct spool *spool, const struct spool_queue *queue, int64_t bytes)
{
    int64_t limit = queue->bytes ? MIN(spool->cap_bytes, spool->disk_bytes) : spool->cap_bytes;
    int64_t held = spool->queues.bytes;
    if (!held)
        return bytes <= limit;
    struct room room = {limit, limit - held};
    return queue->is_stalled ? share_allows(room, queue->bytes, 0, bytes)
                             : share_allows_for_a_while(room, queue->bytes, bytes);
}

static void note_free_bytes(struct spool *spool, int64_t free_bytes)
{
    spool->disk_bytes = spool->queues.bytes + MIN(free_bytes, INT64_MAX / 2);
}

/* A sender that never retries must not be refused for a disk that has room again. */
static bool finds_room_for(struct spool *spool, const struct spool_queue *queue, int64_t bytes)
{
    if (spool->disk_bytes < spool->cap_bytes && !has_room_for(spool, queue, bytes))
        note_free_bytes(spool, segment_disk_room(spool->queues.state_dir).free_bytes);
    return has_room_for(spool, queue, bytes);
}

static void do_nothing(void *context)
{
    (void)context;
}

static void refuse(void *append)
{
    spool_append_finish(append, false);
}

void spool_append(struct spool *spool, const struct record *record, bool is_stalled,
                  void (*done)(void *context, bool stored), void *context)
{
    struct spool_queue *queue = queue_of(spool, record->endpoint);
    struct spool_append *append = spool_append_new(record);
    append->done = done;
    append->context = context;
    int64_t bytes = frame_bytes(&append->parts);
    queue->is_stalled = is_stalled;
    queue->refused_bytes = finds_room_for(spool, queue, bytes) ? 0 : bytes;
    if (!queue->refused_bytes) {
        spool_queue_append(queue, append);
        return;
    }
    if (log_limit_allows(&spool->queues.failures, 1))
        log_error("spool.full", LOG_TEXT("endpoint", queue->endpoint),
                  LOG_NUMBER("bytes", queue->bytes), LOG_NUMBER("spool_size", spool->cap_bytes),
                  LOG_NUMBER("disk_bytes", spool->disk_bytes));
    pool_run(spool->queues.pool, do_nothing, refuse, append);
}

/* This is asked for every delivery, and the spool is nearly always empty. */
static const struct spool_queue *find_queue(const struct spool *spool, struct slice endpoint)
{
    return spool->queues.bytes ? index_find(&spool->by_endpoint, endpoint) : NULL;
}

int64_t spool_backlog_bytes(const struct spool *spool, struct slice endpoint)
{
    const struct spool_queue *queue = find_queue(spool, endpoint);
    return queue ? queue->bytes : 0;
}

/* A record that is larger than the whole spool must not make an empty one count as full. */
bool spool_is_full_for(const struct spool *spool, struct slice endpoint)
{
    const struct spool_queue *queue = find_queue(spool, endpoint);
    return queue && queue->refused_bytes && !has_room_for(spool, queue, queue->refused_bytes);
}

bool spool_has_room(const struct spool *spool)
{
    return !spool->queues.write_failed && !spool->disk_is_full &&
           spool->queues.bytes < spool->cap_bytes;
}

void spool_set_cap(struct spool *spool, int64_t cap_bytes)
{
    spool->cap_bytes = cap_bytes;
}

size_t spool_waiting_count(const struct spool *spool)
{
    return spool->queues.waiting_count;
}

const char *spool_next_waiting(struct spool *spool)
{
    struct spool_queue *first = TAILQ_FIRST(&spool->queues.waiting);
    TAILQ_REMOVE(&spool->queues.waiting, first, next_waiting);
    TAILQ_INSERT_TAIL(&spool->queues.waiting, first, next_waiting);
    return first->endpoint;
}

void spool_read(struct spool *spool, const char *endpoint, size_t max_count, size_t max_bytes,
                spool_read_fn *done, void *context)
{
    spool->read =
        spool_queue_read(queue_of(spool, slice_of(endpoint)), max_count, max_bytes, done, context);
}

void spool_settle(struct spool *spool, size_t drained)
{
    spool_queue_settle(spool->read, drained);
    spool->read = NULL;
}

/* Takes in the folder's segments, or only those that have been imported since the last call. */
static int adopt_segments(struct spool *spool, bool only_imports, struct error *err)
{
    struct segment_list list;
    uint64_t adopted = spool->last_import;
    int result = segment_list(spool->queues.folder, &list, err);
    for (size_t i = list.count; result == 0 && i-- > 0;) {
        const struct segment *segment = &list.segments[i];
        bool is_import = segment->number < SPOOL_IMPORT_NUMBERS;
        if (is_import)
            spool->last_import = MAX(spool->last_import, segment->number);
        spool->queues.last_number = MAX(spool->queues.last_number, segment->number);
        if (!only_imports || (is_import && segment->number > adopted))
            result = spool_queue_adopt(queue_of(spool, slice_of(segment->label)), segment, err);
    }
    free(list.segments);
    return result;
}

/* Free space shows a full disk before any write fails. But only a write shows that a quota has been
 * raised, or that an I/O error is over. */
static void check_disk(void *context)
{
    struct spool *spool = context;
    struct disk_check *check = &spool->check;
    check->free_bytes = segment_disk_room(spool->queues.state_dir).free_bytes;
    check->has_failed = check->free_bytes < LEAST_FREE_BYTES ||
                        (check->with_probe && !spool_writer_probe(spool->queues.folder));
    check->has_imports = spool_import_take_notice(spool->queues.folder);
}

static void on_disk_checked(void *context)
{
    struct spool *spool = context;
    const struct disk_check *check = &spool->check;
    struct error err;
    if (check->has_imports && adopt_segments(spool, true, &err) < 0)
        log_error("spool.unreadable", LOG_TEXT("file", spool->queues.folder),
                  LOG_TEXT("error", err.message));
    spool->disk_is_full = check->has_failed;
    note_free_bytes(spool, check->free_bytes);
    if (check->with_probe && !check->has_failed)
        spool->queues.write_failed = false;
    timer_start(spool->next_check, DISK_CHECK_MS);
}

static void start_disk_check(void *context)
{
    struct spool *spool = context;
    spool->check.with_probe = spool->queues.write_failed;
    pool_run(spool->queues.pool, check_disk, on_disk_checked, spool);
}

struct spool *spool_open(struct event_base *loop, const char *state_dir, int64_t cap_bytes,
                         struct error *err)
{
    struct spool *spool = memory_zeroed(sizeof *spool);
    *spool = (struct spool){.queues = {.state_dir = memory_copy_text(state_dir),
                                       .folder = spool_folder(state_dir),
                                       .pool = pool_new(loop, THREADS),
                                       .last_number = SPOOL_IMPORT_NUMBERS},
                            .cap_bytes = cap_bytes,
                            .next_check = timer_new(loop, start_disk_check, spool)};
    TAILQ_INIT(&spool->queues.waiting);
    if (spool_import_format_1(state_dir, err) < 0 || adopt_segments(spool, false, err) < 0) {
        spool_close(spool);
        return NULL;
    }
    check_disk(spool);
    on_disk_checked(spool);
    return spool;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    pool_free(spool->queues.pool);
    if (spool->read)
        spool_queue_abandon(spool->read);
    timer_free(spool->next_check);
    struct spool_queue *queue;
    for (size_t at = 0; (queue = index_next(&spool->by_endpoint, &at));)
        spool_queue_free(queue);
    index_release(&spool->by_endpoint);
    free(spool->queues.folder);
    free(spool->queues.state_dir);
    free(spool);
}
