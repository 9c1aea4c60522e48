/* The queue, driven through queue.h. The clock, the timers and Redis are stand-ins that are defined
 * here, so each test says what time it is and what Redis answers. */
#include "base/clock.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/pool.h"
#include "store/queue/queue.h"
#include "store/queue/rekey.h"
#include "store/store_parts.h"
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    MOST = 600
};

struct timer {
    void (*fire)(void *context);
    void *context;
    int64_t due_ms; /* 0 while it is stopped */
};

/* What the last sync told Redis. */
struct sync {
    int64_t wanted, result_count, held_count, started_count;
    bool renews, is_first, may_take_over;
    const char *first_result;
};

struct awaited {
    reply_fn *done; /* NULL unless that reply is awaited */
    size_t count;   /* of such replies */
    void *context;
    char verb[16];
};

static struct world {
    int64_t now_ms, last_token;
    struct timer timers[4];
    size_t timer_count;
    char folder[32];
    struct config config;
    struct store_parts parts;
    struct queue *queue;
    void (*tell)(void *context, enum news news);
    bool is_away;
    struct awaited on_sync, on_load;
    struct buffer sent;
    struct sync sync;
    struct claim *given[MOST];
    size_t given_count, lost_count, damage_count;
} world;

int64_t clock_steady_ms(void)
{
    return world.now_ms;
}

int64_t clock_steady_us(void)
{
    return world.now_ms * 1000;
}

void clock_sleep_ms(int64_t ms)
{
    fail_msg("The queue slept for %d ms.", (int)ms);
}

int64_t clock_wall_ms(void)
{
    return world.now_ms;
}

struct time_text clock_text(int64_t wall_ms)
{
    (void)wall_ms;
    return (struct time_text){"now"};
}

struct timer *timer_new(struct event_base *loop, void (*fire)(void *context), void *context)
{
    (void)loop;
    world.timers[world.timer_count] = (struct timer){fire, context, 0};
    return &world.timers[world.timer_count++];
}

void timer_start(struct timer *timer, int64_t delay_ms)
{
    timer->due_ms = world.now_ms + delay_ms;
}

void timer_free(struct timer *timer)
{
    timer->due_ms = 0;
}

struct store_parts *store_parts(struct store *store)
{
    (void)store;
    return &world.parts;
}

void pool_run(struct pool *pool, pool_fn *work, pool_fn *done, void *context)
{
    (void)pool, (void)done;
    work(context);
}

void damage_record(const char *state_dir, const char *endpoint, const char *text)
{
    (void)state_dir, (void)endpoint, (void)text;
    world.damage_count++;
}

const struct config *config_retain(const struct config *config)
{
    return config;
}

void config_release(const struct config *retained)
{
    (void)retained;
}

const struct endpoint *config_endpoint(const struct config *config, const char *name)
{
    (void)config, (void)name;
    return NULL;
}

int rekey_events(const struct config *config, const struct endpoint *endpoint,
                 const int64_t *tokens, size_t count, struct error *err)
{
    (void)config, (void)endpoint, (void)tokens, (void)count;
    return error_set(err, "no test asks for keys");
}

bool shares_take(struct shares *shares, const char *endpoint, int64_t bytes)
{
    (void)shares, (void)endpoint, (void)bytes;
    return true;
}

void watch_add(struct watch *watch, struct watcher *watcher)
{
    (void)watch;
    world.tell = watcher->tell;
}

void watch_remove(struct watcher *watcher)
{
    (void)watcher;
}

const struct config *link_config(const struct link *link)
{
    (void)link;
    return &world.config;
}

struct connection *link_connection(const struct link *link, enum channel channel)
{
    (void)link, (void)channel;
    return world.is_away ? NULL : (struct connection *)&world;
}

void link_cancel(struct link *link, const void *context)
{
    (void)link, (void)context;
}

int64_t link_up_for_ms(const struct link *link)
{
    (void)link;
    return world.now_ms - 100000;
}

bool link_check(struct link *link, enum channel channel, const redisReply *reply)
{
    (void)link, (void)channel;
    return reply != NULL;
}

static int64_t number_of(const char *text)
{
    return strtoll(text, NULL, 10);
}

static void read_sync(char **word, char **end)
{
    struct sync sync = {0};
    for (word++; strcmp(word[0], "results") != 0; word += 2) {
        if (strcmp(word[0], "wanted") == 0)
            sync.wanted = number_of(word[1]);
        sync.renews |= strcmp(word[0], "renews") == 0;
        sync.is_first |= strcmp(word[0], "is_first") == 0;
        sync.may_take_over |= strcmp(word[0], "may_take_over") == 0;
    }
    sync.result_count = number_of(word[1]);
    word += 2;
    sync.first_result = sync.result_count ? word[2] : "";
    for (word += 7 * sync.result_count; word < end; word += 2) {
        sync.held_count++;
        sync.started_count += number_of(word[1]);
    }
    world.sync = sync;
}

void connection_send(struct connection *connection, struct command *command, reply_fn *done,
                     void *context)
{
    (void)connection;
    static char *words[8 * MOST];
    buffer_release(&world.sent);
    world.sent = command->arguments;
    char *at = world.sent.data;
    for (size_t i = 0; i < command->count; i++) {
        long bytes = strtol(at + 1, &at, 10);
        words[i] = at + 2;
        words[i][bytes] = '\0';
        at += bytes + 4;
    }
    bool is_sync = strcmp(words[0], "EVALSHA") == 0;
    struct awaited *awaited = is_sync ? &world.on_sync : &world.on_load;
    assert_true(!awaited->done || (!is_sync && awaited->done == done));
    *awaited = (struct awaited){.done = done, .count = awaited->count + 1, .context = context};
    snprintf(awaited->verb, sizeof awaited->verb, "%s", words[0]);
    if (is_sync)
        read_sync(words + 5, words + command->count);
}

/* Fires every timer that is due within that time, each at its own moment. */
static void pass_ms(int64_t ms)
{
    for (int64_t end_ms = world.now_ms + ms, turns = 0;; turns++) {
        assert_true(turns < 1000); /* The queue must not spin. */
        struct timer *next = NULL;
        for (struct timer *timer = world.timers; timer < world.timers + world.timer_count; timer++)
            if (timer->due_ms && timer->due_ms <= (next ? next->due_ms - 1 : end_ms))
                next = timer;
        world.now_ms = next ? next->due_ms : end_ms;
        if (!next)
            return;
        next->due_ms = 0;
        next->fire(next->context);
    }
}

static void reply_to(struct awaited *awaited, const redisReply *reply)
{
    pass_ms(0);
    reply_fn *done = awaited->done;
    assert_non_null(done);
    awaited->done = --awaited->count ? done : NULL;
    done(awaited->context, reply);
    pass_ms(0);
}

struct answer {
    size_t claims, body_bytes;
    bool paused, damaged, drained, separate;
    bool only_sizes;  /* in place of the records */
    int64_t again_ms; /* 0 for never */
    char *lost;
};

#define ANSWER(...) answer((struct answer){__VA_ARGS__})
#define LIST(count, items)                                                                         \
    {                                                                                              \
        .type = REDIS_REPLY_ARRAY, .elements = (count), .element = (items)                         \
    }
#define NUMBER(value)                                                                              \
    {                                                                                              \
        .type = REDIS_REPLY_INTEGER, .integer = (value)                                            \
    }

/* A record as Redis holds it. It is valid until the next call. */
static redisReply stored_record(size_t body_bytes, bool is_separate)
{
    static char body[RECORD_PIECE_BYTES * 2];
    static struct command encoded;
    buffer_clear(&encoded.arguments);
    command_add_record(&encoded, &(struct record){.id = slice_of("id"), .body = {body, body_bytes}},
                       is_separate || body_bytes > RECORD_INLINE_BODY_BYTES);
    redisReply record = {.type = REDIS_REPLY_STRING};
    record.len = (size_t)strtol(encoded.arguments.data + 1, &record.str, 10);
    record.str += 2;
    return record;
}

static void answer(struct answer with)
{
    static struct {
        char digits[24];
        redisReply token;
    } claims[MOST];
    redisReply record = stored_record(with.body_bytes, with.separate), tries = NUMBER(0),
               *claimed[3 * MOST];
    if (with.damaged)
        record.len = 0;
    if (with.only_sizes)
        record = (redisReply)NUMBER((long long)record.len);
    for (size_t i = 0; i < with.claims; i++) {
        snprintf(claims[i].digits, sizeof claims[i].digits, "%lld", (long long)++world.last_token);
        claims[i].token = (redisReply){.type = REDIS_REPLY_STRING, .str = claims[i].digits};
        claimed[3 * i] = &claims[i].token;
        claimed[3 * i + 1] = &tries;
        claimed[3 * i + 2] = &record;
    }
    redisReply *lost[] = {&(redisReply){.type = REDIS_REPLY_STRING, .str = with.lost}};
    redisReply parts[] = {NUMBER(with.paused),
                          NUMBER(with.again_ms ? with.again_ms : 300000),
                          LIST(with.lost != NULL, lost),
                          LIST(3 * with.claims, claimed),
                          LIST(0, NULL),
                          NUMBER(with.drained)};
    redisReply *whole[] = {&parts[0], &parts[1], &parts[2], &parts[3], &parts[4], &parts[5]};
    reply_to(&world.on_sync, &(redisReply)LIST(6, whole));
}

static void on_start(void *context, struct claim *claim)
{
    (void)context;
    world.given[world.given_count++] = claim;
}

static void on_lost(void *context, struct claim *claim)
{
    (void)context, (void)claim;
    world.lost_count++;
}

static void finish(size_t index)
{
    queue_finish(world.given[index], &(struct attempt){.result = ATTEMPT_DONE});
    pass_ms(0);
}

static void open_queue(int64_t limit, struct endpoint endpoint)
{
    static const struct queue_callbacks callbacks = {on_start, on_lost};
    endpoint.name = "main";
    world.queue = queue_open(NULL, &endpoint, &callbacks, NULL);
    queue_set_limit(world.queue, limit);
    pass_ms(0);
}

static void share_redis(void)
{
    world.config.redis.address_count = 1;
}

/* Finishes 40 events at once, one after another, and leaves a sync under way. */
static void run_quick_hooks(struct endpoint endpoint)
{
    open_queue(1, endpoint);
    for (size_t i = 0; i < 40; i++) {
        ANSWER(.claims = 1);
        finish(i);
    }
}

static void assert_syncs_after(int64_t ms)
{
    pass_ms(ms - 1);
    assert_null(world.on_sync.done);
    pass_ms(1);
    assert_non_null(world.on_sync.done);
}

static void test_claims_start_in_order_and_are_renewed(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    assert_true(world.sync.wanted == 2 && world.sync.is_first && !world.sync.may_take_over);
    ANSWER(.claims = 2);
    assert_true(world.given_count == 2 && world.given[0]->token == 1 && world.given[1]->token == 2);
    world.tell(world.queue, NEWS_ARRIVED); /* There is no room, so this asks for nothing. */
    for (int polls = 1; polls <= 3; polls++) {
        assert_syncs_after(2000);
        assert_true(world.sync.wanted == 0 && world.sync.held_count == 2 && !world.sync.is_first);
        assert_int_equal(world.sync.may_take_over, polls == 3);
        ANSWER(.claims = 0);
    }
}

static void test_a_retry_that_falls_due_brings_the_next_sync_forward(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    ANSWER(.again_ms = 300);
    assert_syncs_after(300);
}

static void test_results_are_sent_until_redis_confirms_them(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    ANSWER(.claims = 2);
    finish(0);
    finish(1);
    assert_int_equal(world.sync.result_count, 1);
    reply_to(&world.on_sync, NULL);
    assert_false(queue_is_settled(world.queue));
    assert_syncs_after(400);
    assert_int_equal(world.sync.result_count, 2);
    ANSWER(.claims = 0);
    assert_true(queue_is_settled(world.queue));
}

static void test_news_during_a_sync_is_followed_by_another(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    world.tell(world.queue, NEWS_ARRIVED);
    ANSWER(.claims = 0);
    ANSWER(.claims = 0);
    assert_null(world.on_sync.done);
}

static void test_an_arrival_during_a_sync_that_fills_the_room_asks_for_no_other(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    world.tell(world.queue, NEWS_ARRIVED);
    ANSWER(.claims = 1);
    assert_null(world.on_sync.done);
    finish(0);
    assert_true(world.on_sync.done && world.sync.wanted == 1);
}

static void test_an_idle_queue_neither_polls_nor_wakes(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    ANSWER(.claims = 0);
    assert_int_equal(world.timers[0].due_ms, world.now_ms + 300000);
    assert_syncs_after(300000);
}

/* Returns how many events the last sync asked for. */
static int64_t wanted_after_hooks(int64_t hook_ms, int64_t sync_ms)
{
    open_queue(1, (struct endpoint){0});
    for (size_t i = 0; i < 40; i++) {
        pass_ms(sync_ms);
        ANSWER(.claims = 1);
        pass_ms(hook_ms);
        finish(i);
    }
    return world.sync.wanted;
}

static void test_a_slow_disk_gets_a_reserve(void **state)
{
    (void)state;
    assert_int_equal(wanted_after_hooks(2, 10), 1 + 30);
}

static void test_hooks_that_are_slow_beside_a_sync_get_no_reserve(void **state)
{
    (void)state;
    assert_int_equal(wanted_after_hooks(25, 1), 1);
}

static void test_a_large_limit_is_filled_by_several_syncs(void **state)
{
    (void)state;
    open_queue(300, (struct endpoint){0});
    assert_int_equal(world.sync.wanted, 256);
    ANSWER(.claims = 256);
    assert_true(world.on_sync.done && world.sync.wanted == 44);
}

static void test_quick_hooks_get_a_reserve_that_goes_back_when_they_stall(void **state)
{
    (void)state;
    run_quick_hooks((struct endpoint){0});
    assert_int_equal(world.sync.wanted, 41);
    assert_false(world.sync.renews);
    ANSWER(.claims = 41);
    finish(40);
    assert_int_equal(world.given_count, 42);
    assert_syncs_after(48);
    ANSWER(.claims = 0);
    assert_syncs_after(150 - 48);
    assert_true(world.sync.result_count == 39 && world.sync.held_count == 1);
    assert_string_equal(world.sync.first_result, "pending");
}

static void test_results_of_a_busy_queue_that_is_drained_wait_for_the_next_arrival(void **state)
{
    (void)state;
    run_quick_hooks((struct endpoint){0});
    ANSWER(.claims = 1, .drained = true);
    finish(40);
    assert_syncs_after(48);
    ANSWER(.claims = 1, .drained = true);
    finish(41);
    assert_null(world.on_sync.done);
    world.tell(world.queue, NEWS_ARRIVED);
    pass_ms(0);
    assert_true(world.on_sync.done && world.sync.result_count == 1);
}

static void test_an_arrival_behind_the_reserve_does_not_wait_with_the_results(void **state)
{
    (void)state;
    run_quick_hooks((struct endpoint){0});
    ANSWER(.claims = 22, .drained = true);
    world.tell(world.queue, NEWS_ARRIVED);
    pass_ms(0);
    assert_null(world.on_sync.done);
    finish(40);
    finish(41);
    assert_non_null(world.on_sync.done);
}

static void test_a_sync_joins_a_transaction_and_goes_again_alone_if_that_is_refused(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    ANSWER(.claims = 0);
    world.tell(world.queue, NEWS_ARRIVING);
    assert_non_null(world.on_sync.done);
    reply_to(&world.on_sync,
             &(redisReply){.type = REDIS_REPLY_ERROR, .str = "EXECABORT discarded"});
    assert_true(world.on_sync.done && world.sync.wanted == 1);
}

static void test_a_sync_that_missed_a_batch_waits_briefly_for_the_next(void **state)
{
    (void)state;
    wanted_after_hooks(2, 10);
    world.tell(world.queue, NEWS_ARRIVING);
    ANSWER(.claims = 0);
    assert_syncs_after(3 * 10);
}

static void test_a_queue_that_gets_no_reserve_does_not_wait_for_a_batch(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){.order = ORDER_STRICT});
    pass_ms(10);
    ANSWER(.claims = 1);
    world.tell(world.queue, NEWS_ARRIVING);
    finish(0);
    assert_non_null(world.on_sync.done);
}

static void test_strict_order_gets_no_reserve(void **state)
{
    (void)state;
    run_quick_hooks((struct endpoint){.order = ORDER_STRICT});
    assert_int_equal(world.sync.wanted, 1);
}

static void test_a_shared_redis_gets_no_reserve(void **state)
{
    (void)state;
    share_redis();
    run_quick_hooks((struct endpoint){0});
    assert_int_equal(world.sync.wanted, 1);
}

static void test_a_pause_puts_the_reserve_back_and_hears_of_starts(void **state)
{
    (void)state;
    run_quick_hooks((struct endpoint){0});
    ANSWER(.claims = 10);
    world.tell(world.queue, NEWS_CHANGED);
    ANSWER(.paused = true);
    assert_true(world.sync.result_count == 9 && world.sync.started_count == 0);
    ANSWER(.paused = true);
    queue_started(world.given[40]);
    pass_ms(0);
    assert_true(world.on_sync.done && world.sync.started_count == 1 && world.given_count == 41);
}

static void test_a_lowered_limit_puts_back_what_was_being_claimed(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    queue_set_limit(world.queue, 1);
    ANSWER(.claims = 2);
    assert_true(world.given_count == 0 && world.sync.result_count == 2);
}

static void test_a_lost_lease_is_told_once(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    ANSWER(.claims = 2);
    for (int i = 0; i < 2; i++) {
        pass_ms(2000);
        ANSWER(.lost = "2");
        assert_int_equal(world.lost_count, 1);
    }
}

static void test_a_late_reply_starts_nothing(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    pass_ms(9000);
    ANSWER(.claims = 1);
    assert_true(world.given_count == 0 && world.sync.result_count == 1);
}

static void test_strict_order_stops_its_hook_when_a_shared_redis_is_away(void **state)
{
    (void)state;
    share_redis();
    open_queue(1, (struct endpoint){.order = ORDER_STRICT});
    ANSWER(.claims = 1);
    world.is_away = true;
    pass_ms(8999);
    assert_int_equal(world.lost_count, 0);
    pass_ms(1);
    assert_int_equal(world.lost_count, 1);
    pass_ms(60000);
    assert_int_equal(world.lost_count, 1);
}

static void test_a_hook_goes_on_when_the_private_redis_is_away(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){.order = ORDER_STRICT});
    ANSWER(.claims = 1);
    world.is_away = true;
    pass_ms(60000);
    assert_int_equal(world.lost_count, 0);
}

static void test_a_large_body_is_loaded_first_and_again_after_a_failure(void **state)
{
    (void)state;
    static char bytes[RECORD_PIECE_BYTES];
    redisReply piece = {.type = REDIS_REPLY_STRING, .str = bytes, .len = sizeof bytes};
    open_queue(1, (struct endpoint){0});
    ANSWER(.claims = 1, .body_bytes = 2 * sizeof bytes);
    reply_to(&world.on_load, &piece);
    reply_to(&world.on_load, NULL);
    assert_null(world.on_load.done);
    assert_syncs_after(2000);
    ANSWER(.claims = 0);
    assert_int_equal(world.given_count, 0);
    reply_to(&world.on_load, &piece);
    assert_true(world.given_count == 1 && world.given[0]->record.body.data);
}

static void test_records_that_a_sync_leaves_out_are_fetched_before_the_next(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    ANSWER(.claims = 2, .body_bytes = 10, .only_sizes = true);
    world.tell(world.queue, NEWS_CHANGED);
    pass_ms(0);
    assert_string_equal(world.on_load.verb, "HMGET");
    assert_true(world.given_count == 0 && !world.on_sync.done);

    redisReply record = stored_record(10, false), *records[] = {&record, &record};
    reply_to(&world.on_load, &(redisReply)LIST(2, records));
    assert_true(world.given_count == 2 && world.given[1]->record.body.bytes == 10);
    assert_non_null(world.on_sync.done);
}

static void assert_put_back_unharmed(int64_t count)
{
    assert_true(world.given_count == 0 && world.damage_count == 0);
    assert_int_equal(world.sync.result_count, count);
    assert_string_equal(world.sync.first_result, "pending");
}

static void test_claims_whose_records_do_not_come_are_put_back(void **state)
{
    (void)state;
    open_queue(2, (struct endpoint){0});
    ANSWER(.claims = 2, .only_sizes = true);
    reply_to(&world.on_load, NULL);
    assert_put_back_unharmed(2);

    ANSWER(.claims = 2, .only_sizes = true);
    redisReply record = stored_record(0, false), erased = {.type = REDIS_REPLY_NIL};
    redisReply *records[] = {&erased, &record};
    reply_to(&world.on_load, &(redisReply)LIST(2, records));
    assert_put_back_unharmed(2);
}

static void test_claims_that_load_are_all_put_back_before_the_next_sync(void **state)
{
    (void)state;
    static char bytes[10];
    redisReply body = {.type = REDIS_REPLY_STRING, .str = bytes, .len = sizeof bytes};
    open_queue(4, (struct endpoint){0});
    ANSWER(.claims = 0, .again_ms = 1);
    pass_ms(1);
    ANSWER(.claims = 3, .body_bytes = sizeof bytes, .separate = true);
    assert_int_equal(world.on_load.count, 3);
    queue_set_limit(world.queue, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_null(world.on_sync.done);
        reply_to(&world.on_load, &body);
    }
    assert_put_back_unharmed(3);
}

static void test_a_missing_body_is_damage_only_while_its_record_is_there(void **state)
{
    (void)state;
    redisReply nothing = {.type = REDIS_REPLY_STRING, .str = ""};
    open_queue(1, (struct endpoint){0});
    ANSWER(.claims = 1, .body_bytes = RECORD_PIECE_BYTES);
    reply_to(&world.on_load, &nothing);
    assert_string_equal(world.on_load.verb, "HEXISTS");
    reply_to(&world.on_load, &(redisReply)NUMBER(0));
    assert_put_back_unharmed(1);

    ANSWER(.claims = 1, .body_bytes = RECORD_PIECE_BYTES);
    reply_to(&world.on_load, &nothing);
    reply_to(&world.on_load, &(redisReply)NUMBER(1));
    assert_string_equal(world.sync.first_result, "dead");
    assert_int_equal(world.damage_count, 1);
}

static void test_a_damaged_record_dies_without_running(void **state)
{
    (void)state;
    open_queue(1, (struct endpoint){0});
    ANSWER(.claims = 1, .damaged = true);
    assert_int_equal(world.given_count, 0);
    assert_string_equal(world.sync.first_result, "dead");
    assert_int_equal(world.damage_count, 1);
}

static int set_up(void **state)
{
    (void)state;
    world = (struct world){.now_ms = 100000, .folder = "/tmp/queue-XXXXXX", .parts.holder = "a:b"};
    world.config = (struct config){.state_dir = mkdtemp(world.folder), .redis_prefix = "p"};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    queue_close(world.queue);
    buffer_release(&world.sent);
    const char *const files[] = {"results/main.slots", "results"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = memory_format("%s/%s", world.folder, files[i]);
        (void)remove(path);
        free(path);
    }
    return rmdir(world.folder);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_claims_start_in_order_and_are_renewed),
        TEST(test_a_retry_that_falls_due_brings_the_next_sync_forward),
        TEST(test_results_are_sent_until_redis_confirms_them),
        TEST(test_news_during_a_sync_is_followed_by_another),
        TEST(test_an_arrival_during_a_sync_that_fills_the_room_asks_for_no_other),
        TEST(test_an_idle_queue_neither_polls_nor_wakes),
        TEST(test_a_slow_disk_gets_a_reserve),
        TEST(test_hooks_that_are_slow_beside_a_sync_get_no_reserve),
        TEST(test_a_large_limit_is_filled_by_several_syncs),
        TEST(test_quick_hooks_get_a_reserve_that_goes_back_when_they_stall),
        TEST(test_results_of_a_busy_queue_that_is_drained_wait_for_the_next_arrival),
        TEST(test_an_arrival_behind_the_reserve_does_not_wait_with_the_results),
        TEST(test_a_sync_joins_a_transaction_and_goes_again_alone_if_that_is_refused),
        TEST(test_a_sync_that_missed_a_batch_waits_briefly_for_the_next),
        TEST(test_a_queue_that_gets_no_reserve_does_not_wait_for_a_batch),
        TEST(test_strict_order_gets_no_reserve),
        TEST(test_a_shared_redis_gets_no_reserve),
        TEST(test_a_pause_puts_the_reserve_back_and_hears_of_starts),
        TEST(test_a_lowered_limit_puts_back_what_was_being_claimed),
        TEST(test_a_lost_lease_is_told_once),
        TEST(test_a_late_reply_starts_nothing),
        TEST(test_strict_order_stops_its_hook_when_a_shared_redis_is_away),
        TEST(test_a_hook_goes_on_when_the_private_redis_is_away),
        TEST(test_a_large_body_is_loaded_first_and_again_after_a_failure),
        TEST(test_records_that_a_sync_leaves_out_are_fetched_before_the_next),
        TEST(test_claims_whose_records_do_not_come_are_put_back),
        TEST(test_claims_that_load_are_all_put_back_before_the_next_sync),
        TEST(test_a_missing_body_is_damage_only_while_its_record_is_there),
        TEST(test_a_damaged_record_dies_without_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
