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

struct holding {
    struct claim claim; /* first, so that a claim leads back here */
    TAILQ_ENTRY(holding) next;
    struct queue *queue;
    int64_t exchange; /* the one that claimed it */
    int64_t claimed_ms;
    enum stage stage;
    bool is_lost, knows_lost;
    struct buffer large_body;
    char record_bytes[];
};

/* What is put back must run next, so all that was claimed after it goes back too. */
void holdings_revoke_reserve(struct queue *queue)
{
    queue->revoked_exchange = queue->exchange;
    queue->pace = (struct pace){0};
    timer_start(queue->next_hand_out, 0);
}

static void drop_holding(struct holding *holding)
{
    struct queue *queue = holding->queue;
    TAILQ_REMOVE(&queue->holdings, holding, next);
    queue->holding_count--;
    queue->given_count -= holding->stage != STAGE_CLAIMED;
    buffer_release(&holding->large_body);
    free(holding);
}

void queue_finish(struct claim *claim, const struct attempt *attempt)
{
    struct holding *holding = (struct holding *)claim;
    struct queue *queue = holding->queue;
    bool is_mirrored =
        results_add(queue->results,
                    (struct claim_key){claim->token, holding->exchange, claim->attempt}, attempt);
    if (attempt->result == ATTEMPT_INTERRUPTED)
        holdings_revoke_reserve(queue);
    else if (queue->may_claim_ahead && is_mirrored)
        pace_count_finish(&queue->pace, clock_steady_ms());
    drop_holding(holding);
    if (queue->holding_count > queue->given_count)
        timer_start(queue->next_hand_out, 0);
    queue_note_result(queue);
}

void queue_started(struct claim *claim)
{
    struct holding *holding = (struct holding *)claim;
    holding->stage = STAGE_STARTED;
    claim->record.body.data = NULL;
    buffer_release(&holding->large_body);
    holding->queue->has_unannounced_start = true;
    if (holding->queue->paused)
        queue_ask_for_exchange(holding->queue);
}

static void give_up(struct holding *holding, const char *why)
{
    log_error("event.unreadable", LOG_TEXT("endpoint", holding->queue->endpoint),
              LOG_NUMBER("token", holding->claim.token), LOG_TEXT("cause", why));
    queue_finish(
        &holding->claim,
        &(struct attempt){.result = ATTEMPT_DEAD, .started_ms = clock_wall_ms(), .detail = why});
}

static void on_piece(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    struct holding *holding = queue->loading;
    struct slice *body = &holding->claim.record.body;
    queue->loading = NULL;
    if (!link_check(queue->store->link, LANE_MAIN, reply))
        return;
    timer_start(queue->next_hand_out, 0);
    if (reply->len == 0) {
        give_up(holding, "its body is gone from Redis");
        return;
    }
    buffer_reserve(&holding->large_body, body->bytes - holding->large_body.bytes);
    buffer_add_slice(&holding->large_body, reply_slice(reply));
    if (holding->large_body.bytes >= body->bytes)
        body->data = holding->large_body.data;
}

static void load_piece(struct queue *queue, struct holding *holding)
{
    struct connection *connection = link_connection(queue->store->link, LANE_MAIN);
    if (!connection)
        return;
    struct command get = command_of("GETRANGE");
    command_add_key(&get, link_config(queue->store->link)->redis_prefix, slice_of(queue->endpoint),
                    "body", holding->claim.token);
    command_add_number(&get, (int64_t)holding->large_body.bytes);
    command_add_number(&get, (int64_t)holding->large_body.bytes + RECORD_PIECE_BYTES - 1);
    connection_send(connection, &get, on_piece, queue);
    queue->loading = holding;
}

/* Callbacks may finish any claim, so each step looks for its holding anew. */
static struct holding *next_to_hand_out(const struct queue *queue)
{
    struct holding *holding = TAILQ_FIRST(&queue->holdings);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE */
    while (holding && holding->stage != STAGE_CLAIMED)
        holding = TAILQ_NEXT(holding, next);
    return holding;
}

static bool has_lapsed(const struct queue *queue)
{
    return clock_steady_ms() - queue->renewed_ms >= TRUSTED_MS;
}

void holdings_hand_out(void *context)
{
    struct queue *queue = context;
    struct holding *holding;
    while (!queue->loading && (holding = next_to_hand_out(queue))) {
        bool has_room = queue->given_count < queue->limit;
        int64_t patience_ms = holding->claimed_ms + RESERVE_MS - clock_steady_ms();
        if (queue->paused || holding->is_lost || holding->exchange <= queue->revoked_exchange ||
            has_lapsed(queue) || (!has_room && patience_ms <= 0)) {
            queue_finish(&holding->claim, &(struct attempt){.result = ATTEMPT_INTERRUPTED});
        } else if (!has_room) {
            timer_start(queue->next_hand_out, patience_ms);
            return;
        } else if (!holding->claim.record.body.data) {
            load_piece(queue, holding);
            return;
        } else {
            holding->stage = STAGE_GIVEN;
            queue->given_count++;
            queue->callbacks->start(queue->context, &holding->claim);
        }
    }
}

void holdings_tell_of_losses(struct queue *queue)
{
    struct holding *holding = TAILQ_FIRST(&queue->holdings);
    while (holding) {
        if (!holding->is_lost || holding->knows_lost || holding->stage == STAGE_CLAIMED) {
            holding = TAILQ_NEXT(holding, next);
            continue;
        }
        holding->knows_lost = true;
        queue->callbacks->lost(queue->context, &holding->claim);
        holding = TAILQ_FIRST(&queue->holdings);
    }
}

void holdings_mark_lost(struct queue *queue, const redisReply *tokens)
{
    for (size_t i = 0; i < tokens->elements; i++) {
        int64_t token = strtoll(tokens->element[i]->str, NULL, 10);
        struct holding *holding;
        TAILQ_FOREACH (holding, &queue->holdings, next)
            holding->is_lost |= holding->claim.token == token;
    }
}

void holdings_add(struct queue *queue, const redisReply *claimed)
{
    struct slice record = reply_slice(claimed->element[2]);
    struct holding *holding = memory_resize(NULL, 1, sizeof *holding + record.bytes);
    *holding = (struct holding){
        .claim = {.token = strtoll(claimed->element[0]->str, NULL, 10),
                  .attempt = claimed->element[1]->integer + 1},
        .queue = queue,
        .exchange = queue->exchange,
        .claimed_ms = clock_steady_ms(),
    };
    memcpy(holding->record_bytes, record.data, record.bytes);
    TAILQ_INSERT_TAIL(&queue->holdings, holding, next);
    queue->holding_count++;
    if (!record_decode((struct slice){holding->record_bytes, record.bytes}, &holding->claim.record))
        give_up(holding, "its record in Redis is missing or damaged");
}

/* With no renewal from a shared Redis, we cannot know whether another receiver has taken over.
 * Strict order forbids the overlap; elsewhere it is better to finish, and hold the result. */
void holdings_stand_down(void *context)
{
    struct queue *queue = context;
    if (!queue->strict || config_has_private_redis(link_config(queue->store->link)))
        return;
    struct holding *holding;
    TAILQ_FOREACH (holding, &queue->holdings, next)
        holding->is_lost = true;
    holdings_tell_of_losses(queue);
}

void holdings_describe(struct command *command, struct queue *queue)
{
    struct holding *holding;
    TAILQ_FOREACH (holding, &queue->holdings, next) {
        command_add_number(command, holding->claim.token);
        command_add_number(command, holding->stage == STAGE_STARTED);
    }
    queue->renewing_ms = clock_steady_ms();
    queue->has_unannounced_start = false;
}

void holdings_drop_all(struct queue *queue)
{
    while (!TAILQ_EMPTY(&queue->holdings))
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE */
        drop_holding(TAILQ_FIRST(&queue->holdings));
}
