#include "admin/metrics.h"
#include "admin/exposition.h"
#include "base/memory.h"
#include "operations/endpoints/status.h"
#include "problems/monitor.h"

static const char *const delivery_names[DELIVERY_RESULTS] = {
    [DELIVERY_ACCEPTED] = "accepted",       [DELIVERY_DUPLICATE] = "duplicate",
    [DELIVERY_IGNORED] = "ignored",         [DELIVERY_HANDSHAKE] = "handshake",
    [DELIVERY_TIMESTAMP] = "timestamp",     [DELIVERY_SIGNATURE] = "signature",
    [DELIVERY_TOO_LARGE] = "too_large",     [DELIVERY_MALFORMED] = "malformed",
    [DELIVERY_UNAVAILABLE] = "unavailable",
};

static const char *const attempt_names[ATTEMPT_RESULTS] = {
    [ATTEMPT_DONE] = "done",
    [ATTEMPT_RETRY] = "retry",
    [ATTEMPT_DEAD] = "dead",
    [ATTEMPT_INTERRUPTED] = "interrupted",
};

/* What is known of one endpoint. status is NULL when the store could not be read. */
struct figures {
    const char *endpoint;
    struct endpoint_totals totals;
    const struct endpoint_status *status;
};

static void add_each(struct exposition *page, struct labels labels, const char *const *names,
                     const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        labels.value = names[i];
        exposition_add(page, labels, (double)values[i]);
    }
}

static void add_deliveries(struct exposition *page, const struct figures *figures)
{
    add_each(page, (struct labels){.endpoint = figures->endpoint, .name = "result"}, delivery_names,
             figures->totals.deliveries, DELIVERY_RESULTS);
}

static void add_attempts(struct exposition *page, const struct figures *figures)
{
    add_each(page, (struct labels){.endpoint = figures->endpoint, .name = "result"}, attempt_names,
             figures->totals.attempts, ATTEMPT_RESULTS);
}

static void add_hook_time(struct exposition *page, const struct figures *figures)
{
    exposition_add_histogram(page, figures->endpoint, &figures->totals.hook_time);
}

/* Until this process has accepted one, the store's newest event stands in. */
static void add_last_accepted(struct exposition *page, const struct figures *figures)
{
    int64_t ms = figures->totals.last_accepted_ms;
    if (!ms && figures->status)
        ms = figures->status->counts.newest_ms;
    exposition_add(page, (struct labels){.endpoint = figures->endpoint}, (double)ms / 1e3);
}

static void add_events(struct exposition *page, const struct figures *figures)
{
    add_each(page, (struct labels){.endpoint = figures->endpoint, .name = "state"}, state_names,
             figures->status->counts.counts, STATES);
}

static void add_oldest_wait(struct exposition *page, const struct figures *figures)
{
    exposition_add(page, (struct labels){.endpoint = figures->endpoint},
                   (double)figures->status->counts.oldest_wait_ms / 1e3);
}

static void add_paused(struct exposition *page, const struct figures *figures)
{
    exposition_add(page, (struct labels){.endpoint = figures->endpoint},
                   figures->status->counts.paused);
}

static void add_by_place(struct exposition *page, const struct figures *figures, int64_t redis,
                         int64_t spool)
{
    add_each(page, (struct labels){.endpoint = figures->endpoint, .name = "place"},
             (const char *const[]){"redis", "spool"}, (const int64_t[]){redis, spool}, 2);
}

static void add_held(struct exposition *page, const struct figures *figures)
{
    add_by_place(page, figures, figures->status->redis_bytes, figures->status->spooled.bytes);
}

static void add_past_share(struct exposition *page, const struct figures *figures)
{
    add_by_place(page, figures, figures->status->past_redis_share != NULL,
                 figures->status->is_past_spool_share);
}

static void add_unusable(struct exposition *page, const struct figures *figures)
{
    exposition_add(page, (struct labels){.endpoint = figures->endpoint},
                   counts_are_partial(&figures->status->counts));
}

static const struct {
    const char *name, *type, *help;
    bool needs_counts;
    void (*add)(struct exposition *page, const struct figures *figures);
} endpoint_families[] = {
    {"deliveries_total", "counter", "Deliveries, by result.", false, add_deliveries},
    {"last_accepted_timestamp_seconds", "gauge", "When a delivery was last accepted; 0 for never.",
     false, add_last_accepted},
    {"attempts_total", "counter", "Runs of the hook, by result.", false, add_attempts},
    {"hook_duration_seconds", "histogram", "Time that the hook took.", false, add_hook_time},
    {"events", "gauge", "Events in the store, by state.", true, add_events},
    {"oldest_wait_seconds", "gauge", "Age of the oldest pending or retrying event.", true,
     add_oldest_wait},
    {"paused", "gauge", "Whether the hooks are held.", true, add_paused},
    {"held_bytes", "gauge", "What the endpoint holds of Redis and of the spool.", true, add_held},
    {"past_share", "gauge", "Whether it may take no more of Redis, or of the spool.", true,
     add_past_share},
    {"unusable", "gauge", "Whether one of its keys in Redis has the wrong type.", true,
     add_unusable},
};

/* status lists the configured endpoints first, and in their order. */
static void add_endpoints(struct exposition *page, const struct config *config,
                          const struct status *status)
{
    struct figures *all = memory_resize(NULL, config->endpoint_count + 1, sizeof *all);
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const char *name = config->endpoints[i].name;
        all[i] = (struct figures){name, stats_endpoint_totals(stats_endpoint(name)),
                                  status ? &status->endpoints[i] : NULL};
    }
    for (size_t family = 0; family < COUNT_OF(endpoint_families); family++) {
        if (endpoint_families[family].needs_counts && !status)
            continue;
        exposition_begin(page, endpoint_families[family].name, endpoint_families[family].type,
                         endpoint_families[family].help);
        for (size_t i = 0; i < config->endpoint_count; i++)
            endpoint_families[family].add(page, &all[i]);
        /* An endpoint that was removed may be the one that fills the store. */
        bool has_removed = status && endpoint_families[family].add == add_held;
        for (size_t i = config->endpoint_count; has_removed && i < status->endpoint_count; i++)
            add_held(page, &(struct figures){.endpoint = status->endpoints[i].name,
                                             .status = &status->endpoints[i]});
    }
    free(all);
}

static void add_gauge(struct exposition *page, const char *name, const char *help, int64_t value)
{
    exposition_begin(page, name, "gauge", help);
    exposition_add(page, (struct labels){0}, (double)value);
}

static void add_process(struct exposition *page, const struct exchange *exchange,
                        const struct status *status)
{
    struct process_totals totals = stats_process_totals();
    exposition_begin(page, "build_info", "gauge", "The program's version.");
    exposition_add(page, (struct labels){NULL, "version", VERSION}, 1);
    add_gauge(page, "start_time_seconds", "When it started.", exchange->started_ms / 1000);
    add_gauge(page, "connections", "Open connections to the public listener.",
              totals.gauges[GAUGE_CONNECTIONS]);
    exposition_begin(page, "unrouted_requests_total", "counter", "Requests for no endpoint.");
    exposition_add(page, (struct labels){0}, (double)totals.unrouted);
    exposition_begin(page, "commit_duration_seconds", "histogram", "Time to store a batch.");
    exposition_add_histogram(page, NULL, &totals.commit_time);
    add_gauge(page, "spool_bytes", "What waits in the spool.", totals.gauges[GAUGE_SPOOL_BYTES]);
    add_gauge(page, "spool_limit_bytes", "The spool's cap.", exchange->config->spool_bytes);
    add_gauge(page, "spool_damaged_records", "Damaged records found in the spool.",
              totals.gauges[GAUGE_SPOOL_DAMAGED_RECORDS]);
    add_gauge(page, "redis_up", "Whether Redis is in use and answered this scrape.",
              status && totals.gauges[GAUGE_REDIS_UP]);
    if (!status)
        return;
    add_gauge(page, "redis_memory_used_bytes", "Memory that Redis uses.",
              status->memory.used_bytes);
    add_gauge(page, "redis_memory_limit_bytes", "Redis's memory limit; 0 for none.",
              status->memory.limit_bytes);
}

static void add_problems(struct exposition *page)
{
    struct problems problems = monitor_latest();
    exposition_begin(page, "problems", "gauge", "Open problems, by kind.");
    for (enum problem_kind kind = 0; kind < PROBLEM_STOPPED; kind++)
        exposition_add(page, (struct labels){NULL, "problem", problem_names[kind]},
                       (double)problems.by_endpoint[kind].count);

    const struct problem **list = problems_in_order(&problems);
    exposition_begin(page, "problem", "gauge", "1 for each open problem.");
    for (size_t i = 0; list[i]; i++)
        exposition_add(page,
                       (struct labels){*list[i]->endpoint ? list[i]->endpoint : NULL, "problem",
                                       problem_names[list[i]->kind]},
                       1);
    free(list);
    problems_release(&problems);
}

void metrics_serve(struct exchange *exchange, struct clients *clients)
{
    struct error err;
    struct status status = {0};
    struct client *client = clients_open(clients, CLIENTS_GLANCE, exchange->config, &err);
    bool has_status = client && status_read(client, &status, &err) == 0;
    clients_close(clients, CLIENTS_GLANCE, client);
    if (!has_status)
        log_debug("admin.store_unread", LOG_TEXT("error", err.message));

    struct exposition page = {.out = &exchange->answer};
    add_process(&page, exchange, has_status ? &status : NULL);
    add_problems(&page);
    add_endpoints(&page, exchange->config, has_status ? &status : NULL);
    status_release(&status);
    exchange->status = MHD_HTTP_OK;
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
}
