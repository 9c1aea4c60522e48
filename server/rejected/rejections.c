/* The event loop decides what to keep and copies it; one thread does the rest. */
#include "rejected/rejections.h"
#include "base/clock.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/random.h"
#include "event/record.h"
#include "handlers/token.h"
#include "os/pool.h"
#include "rejected/allowance.h"
#include "rejected/rejection_writer.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/queue.h>
#include <xxhash.h>

enum {
    OVERHEAD_BYTES = 128, /* about what a rejection takes beside its headers and body */
    PAUSE_MS = 5,         /* between writes, so that a flood reaches the thread in batches */
    SWEEP_MS = 1000,
    SWEEPS_PER_REPORT = 10,
};

/* For the folder of an endpoint that is no longer configured. */
static const struct rejection_limits orphan_limits = {INT64_MAX, INT64_C(7) * 24 * 3600 * 1000};

struct job {
    STAILQ_ENTRY(job) next;
    char *endpoint;
    struct rejection_limits limits;
    struct holder holder;
    struct buffer encoded;
    int64_t charged_bytes;
};
STAILQ_HEAD(jobs, job);

struct rejections {
    const struct config *config;
    char *state_dir;
    struct pool *pool;
    struct timer *sweep_timer;
    const struct config *swept; /* retained while a sweep runs */
    unsigned sweeps;
    struct allowance *allowances; /* one for each of config's endpoints */
    struct clients *clients;
    int64_t queued_bytes;
    uint64_t next_id;
    struct jobs gathered, batch; /* the thread writes the batch while more jobs are gathered */
    struct timer *next_batch;
    bool is_busy; /* with a batch, or the pause after it */

    struct index writers; /* only the thread uses these */
    struct log_limit failures;
};

static struct rejection_limits limits_of(const struct endpoint *endpoint)
{
    return (struct rejection_limits){endpoint->rejected_bytes, endpoint->rejected_ms};
}

struct named_writer {
    char *key;
    struct rejection_writer *writer;
};

static struct rejection_writer *writer_for(struct rejections *rejections, const char *endpoint)
{
    /* The index ignores letter case, and the names of folders do not. */
    char *key = memory_format("%s/%" PRIx64, endpoint, XXH3_64bits(endpoint, strlen(endpoint)));
    struct named_writer *named = index_get(&rejections->writers, key);
    if (named) {
        free(key);
        return named->writer;
    }
    named = memory_zeroed(sizeof *named);
    *named = (struct named_writer){key, rejection_writer_new(rejections->state_dir, endpoint)};
    index_put(&rejections->writers, key, named);
    return named->writer;
}

static void write_batch(void *context)
{
    struct rejections *rejections = context;
    struct disk_room room = segment_disk_room(rejections->state_dir);
    struct job *job;
    STAILQ_FOREACH (job, &rejections->batch, next) {
        struct error err;
        if (rejection_writer_add(writer_for(rejections, job->endpoint), &room, job->limits,
                                 &job->holder, buffer_slice(&job->encoded), &err) < 0 &&
            log_limit_allows(&rejections->failures, 1))
            log_warn("refusals.failed", LOG_TEXT("endpoint", job->endpoint),
                     LOG_TEXT("error", err.message));
    }
}

static void on_written(void *context)
{
    struct rejections *rejections = context;
    for (struct job *job; (job = STAILQ_FIRST(&rejections->batch));) {
        STAILQ_REMOVE_HEAD(&rejections->batch, next);
        rejections->queued_bytes -= job->charged_bytes;
        buffer_release(&job->encoded);
        free(job->endpoint);
        free(job);
    }
    timer_start(rejections->next_batch, PAUSE_MS);
}

static void send_batch(void *context)
{
    struct rejections *rejections = context;
    rejections->is_busy = !STAILQ_EMPTY(&rejections->gathered);
    STAILQ_CONCAT(&rejections->batch, &rejections->gathered);
    if (rejections->is_busy)
        pool_run(rejections->pool, write_batch, on_written, rejections);
}

/* A request as it may be kept: with digests in place of its tokens and passwords. */
struct cleaned {
    struct buffer headers, query, digests;
};

static struct request clean(const struct verifier *verifier, struct request request,
                            struct cleaned *room)
{
    const struct sender *sender = verifier->sender;
    for (const struct header *header = request.headers;
         header < request.headers + request.header_count; header++) {
        bool is_own = sender_is_signature_header(sender, header->name);
        if (is_own ? sender_uses_token(sender) : token_is_credential(header->name))
            token_digest_header(sender, header, &room->digests);
        else if (!token_is_in_header(verifier, header))
            buffer_add(&room->headers, header, sizeof *header);
    }
    if (!sender_signs_url(sender)) { /* recovery needs a signed address whole */
        token_digest_query(sender, request.query, &room->digests);
        token_strip_query(verifier, request.query, &room->query);
        request.query = buffer_slice(&room->query);
    }
    request.headers = (const void *)room->headers.data;
    request.header_count = room->headers.bytes / sizeof(struct header);
    request.token_digests = buffer_slice(&room->digests);
    return request;
}

static int64_t bytes_of(const struct endpoint *endpoint, const struct rejection *rejection)
{
    const struct request *request = &rejection->request;
    size_t bytes = OVERHEAD_BYTES + strlen(endpoint->name) + strlen(rejection->cause) +
                   strlen(rejection->client) + strlen(rejection->path) + request->body.bytes +
                   request->query.bytes + request->token_digests.bytes;
    for (size_t i = 0; i < request->header_count; i++)
        bytes += request->headers[i].name.bytes + request->headers[i].value.bytes + 2;
    return (int64_t)bytes;
}

static void encode(struct rejections *rejections, struct job *job, const struct endpoint *endpoint,
                   const struct rejection *rejection)
{
    /* An odd step visits every id before any comes again. */
    char id[16];
    rejections->next_id += UINT64_C(0x9e3779b97f4b);
    snprintf(id, sizeof id, "%012" PRIx64, rejections->next_id & UINT64_C(0xffffffffffff));
    buffer_reserve(&job->encoded, (size_t)job->charged_bytes);
    struct rejection kept = *rejection;
    kept.id = id;
    kept.endpoint = endpoint->name;
    rejection_encode(&job->encoded, &kept);
    buffer_add_slice(&job->encoded, rejection->request.body);
}

static void enqueue(struct rejections *rejections, const struct endpoint *current,
                    const struct rejection *rejection)
{
    struct allowance *allowance = &rejections->allowances[current - rejections->config->endpoints];
    int64_t bytes = bytes_of(current, rejection);
    struct holder holder = clients_holder(rejections->clients, rejection->client, bytes);
    if (!allowance_take(allowance, rejections->clients, &holder,
                        &(struct demand){.bytes = bytes,
                                         .cap_bytes = current->rejected_bytes,
                                         .queued_bytes = rejections->queued_bytes,
                                         .now_ms = clock_steady_ms()})) {
        allowance->dropped++;
        return;
    }
    rejections->queued_bytes += bytes;
    struct job *job = memory_zeroed(sizeof *job);
    *job = (struct job){.endpoint = memory_copy_text(current->name),
                        .limits = limits_of(current),
                        .holder = holder,
                        .charged_bytes = bytes};
    encode(rejections, job, current, rejection);
    STAILQ_INSERT_TAIL(&rejections->gathered, job, next);
    if (!rejections->is_busy)
        send_batch(rejections);
}

void rejections_keep(struct rejections *rejections, const struct endpoint *endpoint,
                     const struct rejection *rejection)
{
    /* The request may have begun before a reload. */
    const struct endpoint *current = config_endpoint(rejections->config, endpoint->name);
    if (!current || current->rejected_bytes == 0 || current->rejected_ms == 0)
        return;
    struct cleaned room = {0};
    struct rejection cleaned = *rejection;
    cleaned.request = clean(&endpoint->verifier, rejection->request, &room);
    enqueue(rejections, current, &cleaned);
    buffer_release(&room.headers);
    buffer_release(&room.query);
    buffer_release(&room.digests);
}

void rejections_note_authentic(struct rejections *rejections, const char *client)
{
    clients_note_authentic(rejections->clients, client);
}

static int sweep_folder(void *context, const char *name)
{
    struct rejections *rejections = context;
    const struct endpoint *endpoint = config_endpoint(rejections->swept, name);
    rejection_writer_sweep(writer_for(rejections, name),
                           endpoint ? limits_of(endpoint) : orphan_limits);
    return 0;
}

static void sweep(void *context)
{
    struct rejections *rejections = context;
    rejection_folders_each(rejections->state_dir, sweep_folder, rejections, &(struct error){0});
}

static void report_dropped(struct rejections *rejections)
{
    for (size_t i = 0; rejections->config && i < rejections->config->endpoint_count; i++) {
        if (rejections->allowances[i].dropped)
            log_warn("refusals.dropped",
                     LOG_TEXT("endpoint", rejections->config->endpoints[i].name),
                     LOG_NUMBER("count", rejections->allowances[i].dropped));
        rejections->allowances[i].dropped = 0;
    }
}

static void on_swept(void *context)
{
    struct rejections *rejections = context;
    config_release(rejections->swept);
    if (++rejections->sweeps % SWEEPS_PER_REPORT == 0)
        report_dropped(rejections);
    timer_start(rejections->sweep_timer, SWEEP_MS);
}

static void start_sweep(void *context)
{
    struct rejections *rejections = context;
    rejections->swept = config_retain(rejections->config);
    pool_run(rejections->pool, sweep, on_swept, rejections);
}

void rejections_reconfigure(struct rejections *rejections, const struct config *config)
{
    report_dropped(rejections);
    const struct config *old = rejections->config;
    struct allowance *allowances = memory_zeroed(config->endpoint_count * sizeof *allowances);
    for (size_t i = 0; old && i < config->endpoint_count; i++) {
        const struct endpoint *before = config_endpoint(old, config->endpoints[i].name);
        if (before)
            allowances[i].early = rejections->allowances[before - old->endpoints].early;
    }
    rejections->config = config_retain(config);
    config_release(old);
    free(rejections->allowances);
    rejections->allowances = allowances;
}

struct rejections *rejections_open(struct event_base *loop, const struct config *config)
{
    struct rejections *rejections = memory_zeroed(sizeof *rejections);
    rejections->state_dir = memory_copy_text(config->state_dir);
    rejections->pool = pool_new(loop, 1);
    rejections->sweep_timer = timer_new(loop, start_sweep, rejections);
    rejections->next_batch = timer_new(loop, send_batch, rejections);
    STAILQ_INIT(&rejections->gathered);
    STAILQ_INIT(&rejections->batch);
    rejections->next_id = random_bits();
    rejections->clients = clients_new(random_bits());
    rejections_reconfigure(rejections, config);
    start_sweep(rejections);
    return rejections;
}

void rejections_close(struct rejections *rejections)
{
    if (!rejections)
        return;
    pool_free(rejections->pool);
    STAILQ_CONCAT(&rejections->batch, &rejections->gathered);
    write_batch(rejections);
    on_written(rejections);
    timer_free(rejections->next_batch);
    timer_free(rejections->sweep_timer);
    report_dropped(rejections);
    size_t at = 0;
    for (struct named_writer *named; (named = index_next(&rejections->writers, &at));) {
        rejection_writer_free(named->writer);
        free(named->key);
        free(named);
    }
    index_release(&rejections->writers);
    clients_free(rejections->clients);
    config_release(rejections->config);
    free(rejections->allowances);
    free(rejections->state_dir);
    free(rejections);
}
