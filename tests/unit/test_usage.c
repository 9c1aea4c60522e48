/* The shares of Redis, under seeded random traffic. */
#include "store/shares/usage.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define MB (INT64_C(1) << 20)

static struct account *account_of(struct usage *usage, long number)
{
    char name[32];
    snprintf(name, sizeof name, "e%ld", number);
    return usage_account(usage, slice_of(name));
}

static void fill(struct usage *usage, struct account *account, int64_t bytes)
{
    while (usage_allows(usage, account, bytes))
        usage_add(usage, account, bytes);
}

static void add_history(struct usage *usage, struct account *account, int64_t bytes)
{
    usage_add(usage, account, bytes);
    account->history_bytes += bytes;
    usage->total.history_bytes += bytes;
}

static void failing_endpoints_in_any_order_leave_room_for_a_healthy_one(void **state)
{
    (void)state;
    for (unsigned short seed = 1; seed <= 50; seed++) {
        unsigned short random[3] = {seed, seed, seed};
        struct usage usage = {.limit_bytes = 1024 * MB};
        for (int step = 0; step < 3000; step++) {
            struct account *account = account_of(&usage, nrand48(random) % (1 + step / 300));
            int64_t bytes = 1 + nrand48(random) % (seed % 2 ? 2 * MB : MB / 2);
            for (long burst = nrand48(random) % 20; burst && usage_allows(&usage, account, bytes);
                 burst--)
                usage_add(&usage, account, bytes);
        }
        assert_in_range(usage.used_bytes, 896 * MB, 1024 * MB);
        assert_true(usage_allows(&usage, account_of(&usage, 99), 4 * MB));
        usage_release(&usage);
    }
}

static void one_endpoint_may_use_most_and_another_still_stores_the_largest_body(void **state)
{
    (void)state;
    struct usage usage = {.limit_bytes = 1024 * MB};
    fill(&usage, account_of(&usage, 0), 24 * MB);
    assert_in_range(usage.used_bytes, 870 * MB, 896 * MB);
    assert_true(usage_allows(&usage, account_of(&usage, 1), 25 * MB));
    usage_release(&usage);
}

static void ids_alone_use_up_a_share_and_the_explanation_says_so(void **state)
{
    (void)state;
    struct usage usage = {.limit_bytes = 1024 * MB, .used_bytes = 900 * MB};
    struct account *full = account_of(&usage, 0), *modest = account_of(&usage, 1);
    full->id_count = 800 * MB / USAGE_ID_BYTES;
    modest->id_count = 100 * MB / USAGE_ID_BYTES;
    assert_false(usage_allows(&usage, full, 1000));
    assert_true(usage_allows(&usage, modest, 1000));
    char *cause = usage_explain(&usage, full);
    assert_non_null(strstr(cause, "ids trim e0"));
    free(cause);
    usage_release(&usage);
}

static void history_goes_only_where_a_share_is_passed(void **state)
{
    (void)state;
    struct usage usage = {.limit_bytes = 1024 * MB};
    struct account *healthy = account_of(&usage, 0), *failing = account_of(&usage, 1);
    add_history(&usage, healthy, 60 * MB);
    add_history(&usage, failing, 10 * MB);
    assert_null(usage_history_to_drop(&usage));

    fill(&usage, failing, MB);
    failing->wanted_bytes = MB;
    assert_ptr_equal(usage_history_to_drop(&usage), failing);
    add_history(&usage, failing, -10 * MB);
    fill(&usage, failing, MB);
    assert_null(usage_history_to_drop(&usage));

    add_history(&usage, healthy, 70 * MB);
    assert_ptr_equal(usage_history_to_drop(&usage), healthy);
    usage_release(&usage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failing_endpoints_in_any_order_leave_room_for_a_healthy_one),
        cmocka_unit_test(one_endpoint_may_use_most_and_another_still_stores_the_largest_body),
        cmocka_unit_test(ids_alone_use_up_a_share_and_the_explanation_says_so),
        cmocka_unit_test(history_goes_only_where_a_share_is_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
