/* The edges at which problems open, with the time passed in. */
#include "problems/diagnosis.h"
#include "problems/last_error.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MINUTE INT64_C(60000)
#define NOW (INT64_C(30000000) * MINUTE)
#define GB (INT64_C(1) << 30)

static struct endpoint endpoint = {.name = "acme", .path = "/acme", .stuck_after_ms = 15 * MINUTE};
static struct config config = {.endpoints = &endpoint, .endpoint_count = 1, .spool_bytes = GB};

/* Returns a bit for each kind that is open. */
static unsigned kinds_after(bool was_full, struct facts facts, struct endpoint_facts own)
{
    struct problems before = {0};
    if (was_full)
        problems_add(&before, PROBLEM_FULL, "", strdup("full"));
    own.name = endpoint.name;
    own.endpoint = &endpoint;
    facts.config = &config;
    facts.endpoints = &own;
    facts.endpoint_count = 1;
    facts.now_ms = NOW;
    facts.can_store = true;
    struct problems found = diagnose(&facts, &before);
    unsigned kinds = 0;
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        kinds |= (unsigned)found.by_endpoint[kind].count << kind;
    problems_release(&found);
    problems_release(&before);
    return kinds;
}

#define OF_ENDPOINT(...) kinds_after(false, (struct facts){0}, (struct endpoint_facts){__VA_ARGS__})
#define OF_MACHINE(was_full, ...)                                                                  \
    kinds_after(was_full, (struct facts){__VA_ARGS__}, (struct endpoint_facts){0})

static void waits_become_problems_at_their_limits(void **state)
{
    (void)state;
    const int64_t long_ago = NOW - 1000 * MINUTE, limit = NOW - 15 * MINUTE;
    assert_int_equal(OF_ENDPOINT(.waiting_ms = limit + 1), 0);
    assert_int_equal(OF_ENDPOINT(.waiting_ms = limit), 1 << PROBLEM_STUCK);
    assert_int_equal(OF_ENDPOINT(.waiting_ms = long_ago, .succeeded_ms = limit + 1), 0);
    assert_int_equal(OF_ENDPOINT(.waiting_ms = long_ago, .paused_ms = NOW - 360 * MINUTE + 1), 0);
    assert_int_equal(OF_ENDPOINT(.waiting_ms = long_ago, .paused_ms = NOW - 360 * MINUTE),
                     1 << PROBLEM_PAUSED);
    assert_int_equal(OF_MACHINE(false, .unread = {"away"}, .unusable_ms = NOW - MINUTE + 1), 0);
    assert_int_equal(OF_MACHINE(false, .unwritable = {"READONLY"}, .unusable_ms = NOW - MINUTE),
                     1 << PROBLEM_STORE);
}

static void nearly_full_has_a_margin_and_leaves_out_what_gives_way(void **state)
{
    (void)state;
    const unsigned full = 1 << PROBLEM_FULL;
    assert_int_equal(OF_MACHINE(false, .usage = {.limit_bytes = 1000, .used_bytes = 700}), full);
    assert_int_equal(OF_MACHINE(false, .usage = {.limit_bytes = 1000, .used_bytes = 690}), 0);
    assert_int_equal(OF_MACHINE(true, .usage = {.limit_bytes = 1000, .used_bytes = 690}), full);
    assert_int_equal(OF_MACHINE(true, .usage = {.limit_bytes = 1000, .used_bytes = 640}), 0);
    assert_int_equal(OF_MACHINE(false, .usage = {.limit_bytes = 1000,
                                                 .used_bytes = 850,
                                                 .total = {.history_bytes = 500}}),
                     0);
    assert_int_equal(OF_MACHINE(false, .usage = {.used_bytes = 850}), 0);
    assert_int_equal(OF_MACHINE(false, .disk_bytes = 500 * GB, .disk_free_bytes = 2 * GB), 0);
    assert_int_equal(OF_MACHINE(false, .disk_bytes = 500 * GB, .disk_free_bytes = GB / 2), full);
    assert_int_equal(OF_MACHINE(false, .disk_bytes = GB, .disk_free_bytes = GB / 2), 0);
    assert_int_equal(OF_MACHINE(false, .spooled_bytes = GB / 10 * 9), full);
}

static void only_our_own_words_for_an_error_are_repeated(void **state)
{
    (void)state;
    const struct endpoint exec = {0}, worker = {.hook.mode = HOOK_MODE_WORKER},
                          forward = {.hook = {.mode = HOOK_MODE_FORWARD, .forward.host = "crm"}};
    assert_non_null(strstr(last_error_sentence(&worker, "exit 127").message, "exit 127"));
    assert_non_null(strstr(last_error_sentence(&exec, "cannot start x").message, "start x"));
    assert_non_null(strstr(last_error_sentence(&forward, "no reply from crm: x").message, "crm"));
    assert_string_equal(last_error_sentence(&worker, "cannot start ann").message, "");
    assert_string_equal(last_error_sentence(&worker, "exit 5551234").message, "");
    assert_string_equal(last_error_sentence(&forward, "404 from ann").message, "");
    assert_string_equal(last_error_sentence(&exec, "404 from ann").message, "");
    assert_string_equal(last_error_sentence(NULL, "timeout for ann").message, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_become_problems_at_their_limits),
        cmocka_unit_test(nearly_full_has_a_margin_and_leaves_out_what_gives_way),
        cmocka_unit_test(only_our_own_words_for_an_error_are_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
