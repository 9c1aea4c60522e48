/* When alerts are sent, with the time passed in. */
#include "alerts/ledger.h"
#include "base/memory.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define MINUTE INT64_C(60000)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define START (20000 * DAY)

enum {
    ENDPOINTS = 150
};

/* What the operator has heard. */
struct world {
    struct ledger ledger;
    bool is_open[ENDPOINTS], is_heard_open[ENDPOINTS];
    bool is_redis_away, hook_fails, is_about_room;
    int alerts[NEWS_NONE];
};

static struct ledger fresh_ledger(void)
{
    return (struct ledger){.kinds = ~0U, .remind_ms = DAY};
}

static void hear(struct world *world, const struct notice *notice)
{
    world->alerts[notice->news]++;
    for (size_t i = 0; i < notice->count; i++) {
        long number = strtol(notice->entries[i]->endpoint, NULL, 10);
        assert_int_equal(world->is_heard_open[number], notice->news != NEWS_OPEN);
        world->is_heard_open[number] = notice->news != NEWS_CLEARED;
    }
}

/* Returns how many alerts were sent. */
static int tick(struct world *world, int64_t now_ms)
{
    struct problems problems = {.unknown = {""}};
    if (world->is_redis_away)
        error_set(&problems.unknown, "away");
    for (int i = 0; i < ENDPOINTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        if (world->is_open[i])
            problems_add(&problems, world->is_about_room ? PROBLEM_FULL : PROBLEM_DEAD, name,
                         memory_copy_text("a text"));
    }
    ledger_note(&world->ledger, &problems, true, now_ms);
    problems_release(&problems);

    int sent = 0;
    for (struct notice notice; ledger_take(&world->ledger, now_ms, &notice); sent++) {
        if (!world->hook_fails)
            hear(world, &notice);
        ledger_settle(&world->ledger, &notice, !world->hook_fails, now_ms);
        if (world->hook_fails)
            break;
    }
    return sent;
}

static void restart(struct world *world, int64_t now_ms)
{
    struct buffer text = {0};
    ledger_write(&world->ledger, now_ms, &text);
    ledger_release(&world->ledger);
    world->ledger = fresh_ledger();
    ledger_read(&world->ledger, buffer_slice(&text));
    buffer_release(&text);
}

static void a_problem_is_told_daily_and_reopens_only_after_an_hour(void **state)
{
    (void)state;
    struct world world = {.ledger = fresh_ledger(), .is_open[0] = true};
    assert_int_equal(tick(&world, START), 1);
    assert_int_equal(tick(&world, START + DAY - 1), 0);
    assert_int_equal(tick(&world, START + DAY), 1);
    world.is_open[0] = false;
    world.is_redis_away = true;
    assert_int_equal(tick(&world, START + DAY + 1), 0);
    world.is_redis_away = false;
    assert_int_equal(tick(&world, START + 2 * DAY), 1);
    world.is_open[0] = true;
    restart(&world, START + 2 * DAY + MINUTE);
    assert_int_equal(tick(&world, START + 2 * DAY + HOUR - 1), 0);
    assert_int_equal(tick(&world, START + 2 * DAY + HOUR), 1);
    assert_memory_equal(world.alerts, ((int[]){2, 1, 1}), sizeof world.alerts);
    ledger_release(&world.ledger);
}

static void a_short_lack_of_room_in_the_quiet_hour_is_told_when_that_ends(void **state)
{
    (void)state;
    struct world world = {.ledger = fresh_ledger(), .is_about_room = true};
    for (int minute = 0; minute < 10; minute++) {
        world.is_open[0] = minute % 2 == 0;
        assert_int_equal(tick(&world, START + minute * MINUTE), minute < 2);
    }
    assert_int_equal(tick(&world, START + HOUR), 0);
    restart(&world, START + HOUR + MINUTE);
    assert_string_equal(ledger_entry(&world.ledger, PROBLEM_FULL, "0")->text, "a text");
    assert_int_equal(tick(&world, START + HOUR + MINUTE), 2);
    assert_int_equal(tick(&world, START + DAY), 0);
    assert_memory_equal(world.alerts, ((int[]){2, 0, 2}), sizeof world.alerts);
    ledger_release(&world.ledger);
}

static void a_clock_that_is_set_back_does_not_silence_a_problem(void **state)
{
    (void)state;
    struct world world = {.ledger = fresh_ledger(), .is_open[0] = true};
    tick(&world, START + 300 * DAY);
    world.is_open[0] = false;
    tick(&world, START + 300 * DAY);
    world.is_open[0] = true;
    assert_int_equal(tick(&world, START), 0);
    assert_int_equal(tick(&world, START + HOUR), 1);
    ledger_release(&world.ledger);
}

static void endpoints_that_fail_one_after_another_are_gathered(void **state)
{
    (void)state;
    struct world world = {.ledger = fresh_ledger()};
    for (int64_t seconds = 0; seconds < 3600; seconds += 10) {
        if (seconds / 10 < ENDPOINTS)
            world.is_open[seconds / 10] = true;
        tick(&world, START + seconds * 1000);
    }
    assert_memory_equal(world.is_heard_open, world.is_open, sizeof world.is_open);
    assert_in_range(world.alerts[NEWS_OPEN], BURST, BURST + 3);
    for (int64_t ms = HOUR; ms < DAY + 2 * HOUR; ms += 5 * MINUTE)
        tick(&world, START + ms);
    assert_int_equal(world.alerts[NEWS_REMINDER], 1);
    ledger_release(&world.ledger);
}

static void another_receivers_word_counts_as_ours(void **state)
{
    (void)state;
    struct ledger ledger = fresh_ledger();
    struct ledger_entry *entry = ledger_entry(&ledger, PROBLEM_DEAD, "0");
    const struct {
        enum news owed;
        bool told_open;
        int64_t told_ago_ms;
        bool is_due;
    } cases[] = {
        {NEWS_OPEN, true, MINUTE, false},     {NEWS_OPEN, true, 2 * DAY, true},
        {NEWS_OPEN, false, MINUTE, false},    {NEWS_OPEN, false, 2 * HOUR, true},
        {NEWS_REMINDER, true, MINUTE, false}, {NEWS_REMINDER, true, DAY, true},
        {NEWS_CLEARED, true, MINUTE, true},   {NEWS_CLEARED, false, 2 * HOUR, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        entry->state =
            (struct entry_state){.is_open = cases[i].owed != NEWS_CLEARED, .at_ms = START};
        entry->state.owes[cases[i].owed] = true;
        ledger_heed(&ledger, entry, cases[i].told_open, START - cases[i].told_ago_ms, START);
        assert_int_equal(ledger_is_due(&ledger, START), cases[i].is_due);
    }
    ledger_release(&ledger);
}

/* hear() checks that each endpoint's openings and clearings take turns. */
static void under_any_flapping_alerts_are_few_and_end_in_the_truth(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 20; seed++) {
        srandom(seed);
        struct world world = {.ledger = fresh_ledger()};
        long endpoints = seed % 2 ? 1 : ENDPOINTS;
        bool restarts = seed % 4 < 2;
        int64_t now_ms = START;
        for (; now_ms < START + DAY; now_ms += 2 * MINUTE) {
            for (long changes = random() % 4; changes > 0; changes--)
                world.is_open[random() % endpoints] ^= true;
            world.hook_fails ^= random() % 30 == 0;
            tick(&world, now_ms);
            if (restarts && random() % 50 == 0)
                restart(&world, now_ms);
        }
        if (endpoints == 1 || !restarts)
            assert_in_range(world.alerts[NEWS_OPEN], 1,
                            endpoints == 1 ? 25 : BURST + DAY / SPACING_MS);
        world.hook_fails = false;
        for (int i = 0; i < 3; i++)
            tick(&world, now_ms += HOUR);
        assert_memory_equal(world.is_heard_open, world.is_open, sizeof world.is_open);
        ledger_release(&world.ledger);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_problem_is_told_daily_and_reopens_only_after_an_hour),
        cmocka_unit_test(a_short_lack_of_room_in_the_quiet_hour_is_told_when_that_ends),
        cmocka_unit_test(a_clock_that_is_set_back_does_not_silence_a_problem),
        cmocka_unit_test(endpoints_that_fail_one_after_another_are_gathered),
        cmocka_unit_test(another_receivers_word_counts_as_ours),
        cmocka_unit_test(under_any_flapping_alerts_are_few_and_end_in_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
