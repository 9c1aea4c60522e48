/* stats.h: what this process has counted since it started. Any thread may count or read. */
#ifndef STATS_STATS_H
#define STATS_STATS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum delivery_result {
    DELIVERY_ACCEPTED,
    DELIVERY_DUPLICATE,
    DELIVERY_IGNORED,
    DELIVERY_HANDSHAKE,
    DELIVERY_TIMESTAMP,
    DELIVERY_SIGNATURE,
    DELIVERY_TOO_LARGE,
    DELIVERY_MALFORMED,
    DELIVERY_UNAVAILABLE,
    DELIVERY_RESULTS,
};

enum attempt_result {
    ATTEMPT_DONE,
    ATTEMPT_RETRY,
    ATTEMPT_DEAD,
    ATTEMPT_INTERRUPTED, /* by a stop or another event's crash: it does not count */
    ATTEMPT_RESULTS,
};

struct endpoint_stats;

/* Returns the same one for the same name, until the process ends. */
struct endpoint_stats *stats_endpoint(const char *name);

void stats_count_delivery(struct endpoint_stats *stats, enum delivery_result result,
                          int64_t wall_ms);
/* For a refused request that bore the sender's signature header. cause is static. */
void stats_note_refusal(struct endpoint_stats *stats, const char *cause, bool was_off,
                        int64_t wall_ms);
void stats_count_attempt(struct endpoint_stats *stats, enum attempt_result result,
                         int64_t duration_us);
void stats_count_unrouted(void); /* a request that was for no endpoint */
void stats_count_commit(int64_t duration_us);

enum gauge {
    GAUGE_REDIS_UP,
    GAUGE_SPOOL_BYTES,
    GAUGE_SPOOL_DAMAGED_RECORDS,
    GAUGE_CONNECTIONS,
    GAUGE_STOPPING, /* 1 from the signal to stop */
    GAUGES,
};

void stats_set(enum gauge gauge, int64_t value);

/* Reading. */

enum {
    HISTOGRAM_BOUNDS = 18,
    TRAFFIC_SLOTS = 60,
};

extern const int64_t stats_bounds_us[HISTOGRAM_BOUNDS];

struct histogram {
    int64_t at_most[HISTOGRAM_BOUNDS]; /* how many took no longer than each bound */
    int64_t count, sum_us;
};

struct endpoint_totals {
    int64_t deliveries[DELIVERY_RESULTS], attempts[ATTEMPT_RESULTS];
    int64_t last_accepted_ms; /* 0 for none */
    struct histogram hook_time;
};

struct process_totals {
    int64_t unrouted, gauges[GAUGES];
    struct histogram commit_time;
};

/* When each last happened, or 0. A refusal is forgotten once something authentic has followed. */
struct endpoint_signs {
    int64_t accepted_ms, unavailable_ms, refused_ms;
    const char *refusal_cause;
    bool was_off;
};

/* For the thread that notes refusals. */
struct endpoint_signs stats_endpoint_signs(const struct endpoint_stats *stats);
struct endpoint_totals stats_endpoint_totals(const struct endpoint_stats *stats);
struct process_totals stats_process_totals(void);

enum traffic_kind {
    TRAFFIC_ACCEPTED,
    TRAFFIC_PASSED_OVER, /* authentic, but nothing to run */
    TRAFFIC_REFUSED,
    TRAFFIC_KINDS,
};

enum traffic_span {
    TRAFFIC_HOUR,
    TRAFFIC_DAY,
    TRAFFIC_SPANS,
};

/* Deliveries in equal slots of time, oldest first. The last slot is still filling. */
struct traffic {
    int64_t start_ms, slot_ms;
    size_t slots;
    int64_t counts[TRAFFIC_KINDS][TRAFFIC_SLOTS];
};

struct traffic stats_traffic(const struct endpoint_stats *stats, enum traffic_span span,
                             int64_t now_ms);
#endif
