/* The event loop decides what to keep and copies it; one thread does the rest. */
#include "rejected/rejections.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "event/record.h"
#include "os/pool.h"
#include "rejected/rejection_files.h"
#include "rejected/rejection_writer.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/queue.h>

enum {
    QUEUE_BYTES = 32 << 20, /* in memory, for all endpoints; a lone refusal may be larger */
    BYTES_A_MS = 1024,      /* to disk, for each endpoint, once a burst has used up its size */
    OVERHEAD_BYTES = 128,   /* about what a refusal takes beside its headers and body */
    REST_MS = 5,            /* in a flood, the thread gets them in bundles */
    SWEEP_MS = 1000,
    SWEEPS_A_REPORT = 10,
};

/* For the folder of an endpoint that is no longer configured. */
static const struct refusal_limits orphan_limits = {INT64_MAX, INT64_C(7) * 24 * 3600 * 1000};

/* How much an endpoint has lately been allowed to write: a leaking bucket. The loop's. */
struct allowance {
    int64_t used_bytes, at_ms;
    int64_t dropped;
};

/* The thread's. */
struct named_shelf {
    LIST_ENTRY(named_shelf) next;
    struct refusal_shelf shelf;
};

struct job {
    STAILQ_ENTRY(job) next;
    char *endpoint;
    struct refusal_limits limits;
    struct buffer encoded;
    int64_t charged_bytes;
};
STAILQ_HEAD(jobs, job);

struct refusals {
    const struct config *config;
    char *state_dir;
    struct pool *pool;
    struct timer *sweep_timer;
    const struct config *swept; /* retained while a sweep runs */
    unsigned sweeps;
    struct allowance *allowances; /* one for each of config's endpoints */
    int64_t queued_bytes;
    uint64_t next_id;
    struct jobs gathered, bundle; /* the thread has the second */
    struct timer *next_bundle;
    bool is_busy; /* with a bundle, or the rest after it */

    LIST_HEAD(, named_shelf) shelves;
    struct log_limit failures;
};

static struct refusal_limits limits_of(const struct endpoint *endpoint)
{
    return (struct refusal_limits){endpoint->rejected_bytes, endpoint->rejected_ms};
}

static struct refusal_shelf *shelf_for(struct refusals *refusals, const char *endpoint)
{
    char *folder = refusal_folder(refusals->state_dir, endpoint);
    struct named_shelf *named;
    LIST_FOREACH (named, &refusals->shelves, next)
        if (strcmp(named->shelf.folder, folder) == 0) {
            free(folder);
            return &named->shelf;
        }
    named = memory_zeroed(sizeof *named);
    named->shelf = (struct refusal_shelf){.folder = folder, .writer.fd = -1};
    LIST_INSERT_HEAD(&refusals->shelves, named, next);
    return &named->shelf;
}

static void write_bundle(void *context)
{
    struct refusals *refusals = context;
    struct disk_room room = segment_disk_room(refusals->state_dir);
    struct job *job;
    STAILQ_FOREACH (job, &refusals->bundle, next) {
        struct error err;
        if (refusal_shelf_add(shelf_for(refusals, job->endpoint), &room, job->limits,
                              buffer_slice(&job->encoded), &err) < 0 &&
            log_limit_allows(&refusals->failures, 1))
            log_warn("refusals.failed", LOG_TEXT("endpoint", job->endpoint),
                     LOG_TEXT("error", err.message));
    }
}

static void on_written(void *context)
{
    struct refusals *refusals = context;
    for (struct job *job = STAILQ_FIRST(&refusals->bundle), *next; job; job = next) {
        next = STAILQ_NEXT(job, next);
        refusals->queued_bytes -= job->charged_bytes;
        buffer_release(&job->encoded);
        free(job->endpoint);
        free(job);
    }
    STAILQ_INIT(&refusals->bundle);
    timer_start(refusals->next_bundle, REST_MS);
}

static void send_bundle(void *context)
{
    struct refusals *refusals = context;
    refusals->is_busy = !STAILQ_EMPTY(&refusals->gathered);
    STAILQ_CONCAT(&refusals->bundle, &refusals->gathered);
    if (refusals->is_busy)
        pool_run(refusals->pool, write_bundle, on_written, refusals);
}

/* A burst as large as the folder passes whole; more would only push out its own start. */
static bool admit(struct refusals *refusals, struct allowance *allowance, int64_t bytes,
                  int64_t cap_bytes)
{
    int64_t now_ms = clock_steady_ms(), leaked = (now_ms - allowance->at_ms) * BYTES_A_MS;
    allowance->used_bytes = leaked < allowance->used_bytes ? allowance->used_bytes - leaked : 0;
    allowance->at_ms = now_ms;
    if (bytes > cap_bytes - allowance->used_bytes ||
        (refusals->queued_bytes && refusals->queued_bytes + bytes > QUEUE_BYTES))
        return false;
    allowance->used_bytes += bytes;
    refusals->queued_bytes += bytes;
    return true;
}

static int64_t bytes_of(const struct endpoint *endpoint, const struct refusal *refusal)
{
    const struct request *request = &refusal->request;
    size_t bytes = OVERHEAD_BYTES + strlen(endpoint->name) + strlen(refusal->cause) +
                   strlen(refusal->client) + request->body.bytes;
    for (size_t i = 0; i < request->header_count; i++)
        bytes += request->headers[i].name.bytes + request->headers[i].value.bytes + 2;
    return (int64_t)bytes;
}

static void encode(struct refusals *refusals, struct job *job, const struct endpoint *endpoint,
                   const struct refusal *refusal)
{
    const struct request *request = &refusal->request;
    struct header *headers = memory_resize(NULL, request->header_count, sizeof *headers);
    size_t count = 0;
    for (size_t i = 0; i < request->header_count; i++)
        if (!record_is_credential(request->headers[i].name) ||
            sender_is_signature_header(endpoint->verifier.sender, request->headers[i].name))
            headers[count++] = request->headers[i];

    /* An odd step visits every id before any comes again. */
    char id[16];
    refusals->next_id += UINT64_C(0x9e3779b97f4b);
    snprintf(id, sizeof id, "%012" PRIx64, refusals->next_id & UINT64_C(0xffffffffffff));
    buffer_reserve(&job->encoded, (size_t)job->charged_bytes);
    refusal_encode(&job->encoded, &(struct kept_refusal){id,
                                                         endpoint->name,
                                                         refusal->received_ms,
                                                         refusal->verdict,
                                                         refusal->cause,
                                                         refusal->client,
                                                         {headers, count, {0}}});
    buffer_add_slice(&job->encoded, request->body);
    free(headers);
}

void refusals_keep(struct refusals *refusals, const struct endpoint *endpoint,
                   const struct refusal *refusal)
{
    /* The request may have begun before a reload. */
    const struct endpoint *current = config_endpoint(refusals->config, endpoint->name);
    if (!current || current->rejected_bytes == 0 || current->rejected_ms == 0)
        return;
    struct allowance *allowance = &refusals->allowances[current - refusals->config->endpoints];
    int64_t bytes = bytes_of(endpoint, refusal);
    if (!admit(refusals, allowance, bytes, current->rejected_bytes)) {
        allowance->dropped++;
        return;
    }
    struct job *job = memory_zeroed(sizeof *job);
    *job = (struct job){.endpoint = memory_copy_text(current->name),
                        .limits = limits_of(current),
                        .charged_bytes = bytes};
    encode(refusals, job, endpoint, refusal);
    STAILQ_INSERT_TAIL(&refusals->gathered, job, next);
    if (!refusals->is_busy)
        send_bundle(refusals);
}

static int sweep_folder(void *context, const char *name)
{
    struct refusals *refusals = context;
    const struct endpoint *endpoint = config_endpoint(refusals->swept, name);
    refusal_shelf_sweep(shelf_for(refusals, name), refusals->state_dir,
                        endpoint ? limits_of(endpoint) : orphan_limits);
    return 0;
}

static void sweep(void *context)
{
    struct refusals *refusals = context;
    refusal_folders_each(refusals->state_dir, sweep_folder, refusals, &(struct error){0});
}

static void report_dropped(struct refusals *refusals)
{
    for (size_t i = 0; refusals->config && i < refusals->config->endpoint_count; i++) {
        if (refusals->allowances[i].dropped)
            log_warn("refusals.dropped", LOG_TEXT("endpoint", refusals->config->endpoints[i].name),
                     LOG_NUMBER("count", refusals->allowances[i].dropped));
        refusals->allowances[i].dropped = 0;
    }
}

static void on_swept(void *context)
{
    struct refusals *refusals = context;
    config_release(refusals->swept);
    if (++refusals->sweeps % SWEEPS_A_REPORT == 0)
        report_dropped(refusals);
    timer_start(refusals->sweep_timer, SWEEP_MS);
}

static void start_sweep(void *context)
{
    struct refusals *refusals = context;
    refusals->swept = config_retain(refusals->config);
    pool_run(refusals->pool, sweep, on_swept, refusals);
}

void refusals_reconfigure(struct refusals *refusals, const struct config *config)
{
    report_dropped(refusals);
    config_retain(config);
    config_release(refusals->config);
    refusals->config = config;
    free(refusals->allowances);
    refusals->allowances = memory_zeroed(config->endpoint_count * sizeof(struct allowance));
}

struct refusals *refusals_open(struct event_base *loop, const struct config *config)
{
    struct refusals *refusals = memory_zeroed(sizeof *refusals);
    refusals->state_dir = memory_copy_text(config->state_dir);
    refusals->pool = pool_new(loop, 1);
    refusals->sweep_timer = timer_new(loop, start_sweep, refusals);
    refusals->next_bundle = timer_new(loop, send_bundle, refusals);
    STAILQ_INIT(&refusals->gathered);
    STAILQ_INIT(&refusals->bundle);
    refusals->next_id = random_bits();
    refusals_reconfigure(refusals, config);
    start_sweep(refusals);
    return refusals;
}

void refusals_close(struct refusals *refusals)
{
    if (!refusals)
        return;
    pool_free(refusals->pool);
    STAILQ_CONCAT(&refusals->bundle, &refusals->gathered);
    write_bundle(refusals);
    on_written(refusals);
    timer_free(refusals->next_bundle);
    timer_free(refusals->sweep_timer);
    report_dropped(refusals);
    for (struct named_shelf *named = LIST_FIRST(&refusals->shelves), *next; named; named = next) {
        next = LIST_NEXT(named, next);
        refusal_shelf_retire(&named->shelf);
        free(named->shelf.folder);
        free(named);
    }
    config_release(refusals->config);
    free(refusals->allowances);
    free(refusals->state_dir);
    free(refusals);
}
