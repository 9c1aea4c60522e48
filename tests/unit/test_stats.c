#include "stats/stats.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const int64_t MINUTE_MS = 60000, NOON_MS = 1800014400000;

static int64_t accepted_in(const struct endpoint_stats *stats, enum traffic_span span,
                           int64_t now_ms)
{
    struct traffic traffic = stats_traffic(stats, span, now_ms);
    int64_t total = 0;
    for (size_t slot = 0; slot < traffic.slots; slot++)
        total += traffic.counts[TRAFFIC_ACCEPTED][slot];
    return total;
}

static void traffic_ages_out_of_the_ring(void **state)
{
    (void)state;
    struct endpoint_stats *stats = stats_endpoint("ring");
    stats_count_delivery(stats, DELIVERY_ACCEPTED, NOON_MS);
    stats_count_delivery(stats, DELIVERY_ACCEPTED, NOON_MS + MINUTE_MS - 1);

    struct traffic hour = stats_traffic(stats, TRAFFIC_HOUR, NOON_MS + 59 * MINUTE_MS);
    assert_int_equal(hour.start_ms, NOON_MS);
    assert_int_equal(hour.counts[TRAFFIC_ACCEPTED][0], 2);
    assert_int_equal(accepted_in(stats, TRAFFIC_HOUR, NOON_MS + 60 * MINUTE_MS), 0);

    stats_count_delivery(stats, DELIVERY_ACCEPTED, NOON_MS + 60 * MINUTE_MS); /* the same cell */
    assert_int_equal(accepted_in(stats, TRAFFIC_HOUR, NOON_MS + 60 * MINUTE_MS), 1);
    assert_int_equal(accepted_in(stats, TRAFFIC_DAY, NOON_MS + 60 * MINUTE_MS), 3);
    assert_int_equal(accepted_in(stats, TRAFFIC_DAY, NOON_MS + 1440 * MINUTE_MS), 1);
}

static void a_bound_belongs_to_its_bucket(void **state)
{
    (void)state;
    struct endpoint_stats *stats = stats_endpoint("times");
    stats_count_attempt(stats, ATTEMPT_DONE, stats_bounds_us[0]);
    stats_count_attempt(stats, ATTEMPT_RETRY, stats_bounds_us[0] + 1);
    stats_count_attempt(stats, ATTEMPT_DEAD, stats_bounds_us[HISTOGRAM_BOUNDS - 1] + 1);
    stats_count_attempt(stats, ATTEMPT_INTERRUPTED, 1);

    struct histogram times = stats_endpoint_totals(stats_endpoint("times")).hook_time;
    assert_int_equal(times.at_most[0], 1);
    assert_int_equal(times.at_most[1], 2);
    assert_int_equal(times.at_most[HISTOGRAM_BOUNDS - 1], 2);
    assert_int_equal(times.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traffic_ages_out_of_the_ring),
        cmocka_unit_test(a_bound_belongs_to_its_bucket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
