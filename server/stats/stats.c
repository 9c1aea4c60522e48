#include "stats/stats.h"
#include "base/index.h"
#include "base/memory.h"
#include <pthread.h>
#include <stdatomic.h>

/* One set of bounds spans an fsync on a fast disk and a rebuild of a whole site. */
const int64_t stats_bounds_us[HISTOGRAM_BOUNDS] = {
    250,    500,    1000,    2500,    5000,    10000,    25000,    50000,    100000,
    250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000, 60000000, 300000000,
};

static const struct {
    int64_t slot_ms, slots;
} spans[TRAFFIC_SPANS] = {
    [TRAFFIC_HOUR] = {60000, 60},
    [TRAFFIC_DAY] = {1800000, 48},
};

static const enum traffic_kind kind_of[DELIVERY_RESULTS] = {
    [DELIVERY_ACCEPTED] = TRAFFIC_ACCEPTED,   [DELIVERY_DUPLICATE] = TRAFFIC_PASSED_OVER,
    [DELIVERY_IGNORED] = TRAFFIC_PASSED_OVER, [DELIVERY_HANDSHAKE] = TRAFFIC_PASSED_OVER,
    [DELIVERY_TIMESTAMP] = TRAFFIC_REFUSED,   [DELIVERY_SIGNATURE] = TRAFFIC_REFUSED,
    [DELIVERY_TOO_LARGE] = TRAFFIC_REFUSED,   [DELIVERY_MALFORMED] = TRAFFIC_REFUSED,
    [DELIVERY_UNAVAILABLE] = TRAFFIC_REFUSED,
};

typedef _Atomic int64_t counter;

/* A cell of a ring holds its slot's number above its count. A count left from an earlier round is
 * then plain to see, so no timer has to clear it. */
typedef _Atomic uint64_t cell;
enum {
    COUNT_BITS = 32
};

struct timings {
    counter buckets[HISTOGRAM_BOUNDS + 1], sum_us;
};

struct endpoint_stats {
    counter deliveries[DELIVERY_RESULTS], attempts[ATTEMPT_RESULTS], last_accepted_ms;
    counter last_unavailable_ms;
    struct endpoint_signs refusal;
    int64_t authentic_at_refusal;
    struct timings hook_time;
    cell rings[TRAFFIC_SPANS][TRAFFIC_SLOTS][TRAFFIC_KINDS];
};

static struct {
    counter unrouted, gauges[GAUGES];
    struct timings commit_time;
    pthread_mutex_t lock; /* guards only the index */
    struct index endpoints;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void add(counter *total, int64_t amount)
{
    atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

static void add_timing(struct timings *timings, int64_t duration_us)
{
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && duration_us > stats_bounds_us[bucket])
        bucket++;
    add(&timings->buckets[bucket], 1);
    add(&timings->sum_us, duration_us);
}

static uint32_t count_in(uint64_t held, int64_t slot)
{
    return held >> COUNT_BITS == (uint64_t)slot ? (uint32_t)held : 0;
}

static void add_to_cell(cell *place, int64_t slot)
{
    uint64_t held = *place, next;
    do
        next = (uint64_t)slot << COUNT_BITS | (count_in(held, slot) + 1);
    while (!atomic_compare_exchange_weak(place, &held, next));
}

struct endpoint_stats *stats_endpoint(const char *name)
{
    pthread_mutex_lock(&process.lock);
    struct endpoint_stats *stats = index_get(&process.endpoints, name);
    if (!stats) {
        stats = memory_zeroed(sizeof *stats);
        index_put(&process.endpoints, memory_copy_text(name), stats);
    }
    pthread_mutex_unlock(&process.lock);
    return stats;
}

void stats_count_delivery(struct endpoint_stats *stats, enum delivery_result result,
                          int64_t wall_ms)
{
    add(&stats->deliveries[result], 1);
    if (result == DELIVERY_ACCEPTED)
        atomic_store_explicit(&stats->last_accepted_ms, wall_ms, memory_order_relaxed);
    else if (result == DELIVERY_UNAVAILABLE)
        stats->last_unavailable_ms = wall_ms;
    for (size_t span = 0; span < TRAFFIC_SPANS; span++) {
        int64_t slot = wall_ms / spans[span].slot_ms;
        add_to_cell(&stats->rings[span][slot % TRAFFIC_SLOTS][kind_of[result]], slot);
    }
}

static int64_t authentic_count(const struct endpoint_stats *stats)
{
    return stats->deliveries[DELIVERY_ACCEPTED] + stats->deliveries[DELIVERY_DUPLICATE] +
           stats->deliveries[DELIVERY_IGNORED];
}

void stats_note_refusal(struct endpoint_stats *stats, const char *cause, bool was_off,
                        int64_t wall_ms)
{
    stats->refusal =
        (struct endpoint_signs){.refused_ms = wall_ms, .refusal_cause = cause, .was_off = was_off};
    stats->authentic_at_refusal = authentic_count(stats);
}

struct endpoint_signs stats_endpoint_signs(const struct endpoint_stats *stats)
{
    bool stands = authentic_count(stats) == stats->authentic_at_refusal;
    struct endpoint_signs signs = stands ? stats->refusal : (struct endpoint_signs){0};
    signs.accepted_ms = stats->last_accepted_ms;
    signs.unavailable_ms = stats->last_unavailable_ms;
    return signs;
}

void stats_count_attempt(struct endpoint_stats *stats, enum attempt_result result,
                         int64_t duration_us)
{
    add(&stats->attempts[result], 1);
    if (result != ATTEMPT_INTERRUPTED)
        add_timing(&stats->hook_time, duration_us);
}

void stats_count_unrouted(void)
{
    add(&process.unrouted, 1);
}

void stats_count_commit(int64_t duration_us)
{
    add_timing(&process.commit_time, duration_us);
}

void stats_set(enum gauge gauge, int64_t value)
{
    atomic_store_explicit(&process.gauges[gauge], value, memory_order_relaxed);
}

static void read_counters(const counter *counters, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = counters[i];
}

static struct histogram read_timings(const struct timings *timings)
{
    struct histogram histogram = {.sum_us = timings->sum_us};
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++)
        histogram.at_most[i] = histogram.count += timings->buckets[i];
    histogram.count += timings->buckets[HISTOGRAM_BOUNDS];
    return histogram;
}

struct endpoint_totals stats_endpoint_totals(const struct endpoint_stats *stats)
{
    struct endpoint_totals totals = {.last_accepted_ms = stats->last_accepted_ms,
                                     .hook_time = read_timings(&stats->hook_time)};
    read_counters(stats->deliveries, totals.deliveries, DELIVERY_RESULTS);
    read_counters(stats->attempts, totals.attempts, ATTEMPT_RESULTS);
    return totals;
}

struct process_totals stats_process_totals(void)
{
    struct process_totals totals = {.unrouted = process.unrouted,
                                    .commit_time = read_timings(&process.commit_time)};
    read_counters(process.gauges, totals.gauges, GAUGES);
    return totals;
}

struct traffic stats_traffic(const struct endpoint_stats *stats, enum traffic_span span,
                             int64_t now_ms)
{
    int64_t slot = now_ms / spans[span].slot_ms - spans[span].slots + 1;
    struct traffic traffic = {.start_ms = slot * spans[span].slot_ms,
                              .slot_ms = spans[span].slot_ms,
                              .slots = (size_t)spans[span].slots};
    for (size_t i = 0; i < traffic.slots; i++, slot++)
        for (size_t kind = 0; slot >= 0 && kind < TRAFFIC_KINDS; kind++)
            traffic.counts[kind][i] =
                count_in(stats->rings[span][slot % TRAFFIC_SLOTS][kind], slot);
    return traffic;
}
