/* The claims that a queue holds: loaded, handed to dispatch in order, and finished or put back. */
#include "base/clock.h"
#include "base/memory.h"
#include "store/queue/queue_parts.h"

/* A claim that no hook has room for goes back after this. */
enum {
    RESERVE_MS = 150
};

enum stage {
    STAGE_CLAIMED,
    STAGE_GIVEN,
    STAGE_STARTED,
};

struct held_claim {
    struct claim claim; /* first, so that a claim leads back here */
    TAILQ_ENTRY(held_claim) next;
    struct queue *queue;
    int64_t sync; /* the one that claimed it */
    int64_t claimed_ms;
    enum stage stage;
    bool is_lost, knows_lost;
    struct buffer large_body;
    char record_bytes[];
};

/* What is put back must run next, so all that was claimed after it goes back too. */
void claims_revoke_reserve(struct queue *queue)
{
    queue->revoked_sync = queue->sync;
    queue->prefetch = (struct prefetch){0};
    timer_start(queue->next_hand_out, 0);
}

static void drop_claim(struct held_claim *held)
{
    struct queue *queue = held->queue;
    TAILQ_REMOVE(&queue->claims, held, next);
    queue->claim_count--;
    queue->given_count -= held->stage != STAGE_CLAIMED;
    buffer_release(&held->large_body);
    free(held);
}

void queue_finish(struct claim *claim, const struct attempt *attempt)
{
    struct held_claim *held = (struct held_claim *)claim;
    struct queue *queue = held->queue;
    bool is_mirrored = results_add(
        queue->results, (struct claim_key){claim->token, held->sync, claim->attempt}, attempt);
    if (attempt->result == ATTEMPT_INTERRUPTED)
        claims_revoke_reserve(queue);
    else if (queue->may_claim_ahead && is_mirrored)
        prefetch_count_finish(&queue->prefetch, clock_steady_ms());
    drop_claim(held);
    if (queue->claim_count > queue->given_count)
        timer_start(queue->next_hand_out, 0);
    queue_note_result(queue);
}

void queue_started(struct claim *claim)
{
    struct held_claim *held = (struct held_claim *)claim;
    held->stage = STAGE_STARTED;
    claim->record.body.data = NULL;
    buffer_release(&held->large_body);
    held->queue->has_unannounced_start = true;
    if (held->queue->paused)
        queue_ask_for_sync(held->queue);
}

static void give_up(struct held_claim *held, const char *why)
{
    log_error("event.unreadable", LOG_TEXT("endpoint", held->queue->endpoint),
              LOG_NUMBER("token", held->claim.token), LOG_TEXT("cause", why));
    queue_finish(
        &held->claim,
        &(struct attempt){.result = ATTEMPT_DEAD, .started_ms = clock_wall_ms(), .detail = why});
}

static void on_piece(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    struct held_claim *held = queue->loading;
    struct slice *body = &held->claim.record.body;
    queue->loading = NULL;
    if (!link_check(queue->store->link, CHANNEL_MAIN, reply))
        return;
    timer_start(queue->next_hand_out, 0);
    if (reply->len == 0) {
        give_up(held, "its body is gone from Redis");
        return;
    }
    buffer_reserve(&held->large_body, body->bytes - held->large_body.bytes);
    buffer_add_slice(&held->large_body, reply_slice(reply));
    if (held->large_body.bytes >= body->bytes)
        body->data = held->large_body.data;
}

static void load_piece(struct queue *queue, struct held_claim *held)
{
    struct connection *connection = link_connection(queue->store->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct command get = command_of("GETRANGE");
    command_add_key(&get, link_config(queue->store->link)->redis_prefix, slice_of(queue->endpoint),
                    "body", held->claim.token);
    command_add_number(&get, (int64_t)held->large_body.bytes);
    command_add_number(&get, (int64_t)held->large_body.bytes + RECORD_PIECE_BYTES - 1);
    connection_send(connection, &get, on_piece, queue);
    queue->loading = held;
}

/* Callbacks may finish any claim, so each step looks for its holding anew. */
static struct held_claim *next_to_hand_out(const struct queue *queue)
{
    struct held_claim *held = TAILQ_FIRST(&queue->claims);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE */
    while (held && held->stage != STAGE_CLAIMED)
        held = TAILQ_NEXT(held, next);
    return held;
}

static bool has_lapsed(const struct queue *queue)
{
    return clock_steady_ms() - queue->renewed_ms >= TRUSTED_MS;
}

void claims_hand_out(void *context)
{
    struct queue *queue = context;
    struct held_claim *held;
    while (!queue->loading && (held = next_to_hand_out(queue))) {
        bool has_room = queue->given_count < queue->limit;
        int64_t timeout_ms = held->claimed_ms + RESERVE_MS - clock_steady_ms();
        if (queue->paused || held->is_lost || held->sync <= queue->revoked_sync ||
            has_lapsed(queue) || (!has_room && timeout_ms <= 0)) {
            queue_finish(&held->claim, &(struct attempt){.result = ATTEMPT_INTERRUPTED});
        } else if (!has_room) {
            timer_start(queue->next_hand_out, timeout_ms);
            return;
        } else if (!held->claim.record.body.data) {
            load_piece(queue, held);
            return;
        } else {
            held->stage = STAGE_GIVEN;
            queue->given_count++;
            queue->callbacks->start(queue->context, &held->claim);
        }
    }
}

void claims_tell_of_losses(struct queue *queue)
{
    struct held_claim *held = TAILQ_FIRST(&queue->claims);
    while (held) {
        if (!held->is_lost || held->knows_lost || held->stage == STAGE_CLAIMED) {
            held = TAILQ_NEXT(held, next);
            continue;
        }
        held->knows_lost = true;
        queue->callbacks->lost(queue->context, &held->claim);
        held = TAILQ_FIRST(&queue->claims);
    }
}

void claims_mark_lost(struct queue *queue, const redisReply *tokens)
{
    for (size_t i = 0; i < tokens->elements; i++) {
        int64_t token = strtoll(tokens->element[i]->str, NULL, 10);
        struct held_claim *held;
        TAILQ_FOREACH (held, &queue->claims, next)
            held->is_lost |= held->claim.token == token;
    }
}

void claims_add(struct queue *queue, const redisReply *claimed)
{
    struct slice record = reply_slice(claimed->element[2]);
    struct held_claim *held = memory_resize(NULL, 1, sizeof *held + record.bytes);
    *held = (struct held_claim){
        .claim = {.token = strtoll(claimed->element[0]->str, NULL, 10),
                  .attempt = claimed->element[1]->integer + 1},
        .queue = queue,
        .sync = queue->sync,
        .claimed_ms = clock_steady_ms(),
    };
    memcpy(held->record_bytes, record.data, record.bytes);
    TAILQ_INSERT_TAIL(&queue->claims, held, next);
    queue->claim_count++;
    if (!record_decode((struct slice){held->record_bytes, record.bytes}, &held->claim.record))
        give_up(held, "its record in Redis is missing or damaged");
}

/* With no renewal from a shared Redis, we cannot know whether another receiver has taken over.
 * Strict order forbids the overlap; elsewhere it is better to finish, and hold the result. */
void claims_stand_down(void *context)
{
    struct queue *queue = context;
    if (!queue->strict || config_has_private_redis(link_config(queue->store->link)))
        return;
    struct held_claim *held;
    TAILQ_FOREACH (held, &queue->claims, next)
        held->is_lost = true;
    claims_tell_of_losses(queue);
}

void claims_describe(struct command *command, struct queue *queue)
{
    struct held_claim *held;
    TAILQ_FOREACH (held, &queue->claims, next) {
        command_add_number(command, held->claim.token);
        command_add_number(command, held->stage == STAGE_STARTED);
    }
    queue->renewing_ms = clock_steady_ms();
    queue->has_unannounced_start = false;
}

void claims_drop_all(struct queue *queue)
{
    while (!TAILQ_EMPTY(&queue->claims))
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE */
        drop_claim(TAILQ_FIRST(&queue->claims));
}
