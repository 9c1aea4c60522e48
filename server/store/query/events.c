#include "store/query/events.h"
#include "base/memory.h"
#include "redis/ask.h"
#include "store/query/counts.h"

enum {
    PAGE_EVENTS = 256,
    BATCH_BYTES = 1 << 20,
    CLOCKS_APART_MS = 60000, /* positions follow Redis's clock, and arrival times a receiver's */
};

/* The members of a row from page.lua. */
enum {
    ROW_TOKEN,
    ROW_POSITION,
    ROW_STATE,
    ROW_ATTEMPTS,
    ROW_TIMER_MS,
    ROW_RECORD_BYTES,
    ROW_LOG_BYTES,
};

/* One endpoint's part in a walk. */
struct lane {
    const char *endpoint;
    int64_t after, before; /* what is left to take */
    redisReply *page;
    size_t row;
    redisReply *records, *logs; /* of its events in the current batch */
    size_t records_used, logs_used;
};

struct entry {
    struct lane *lane;
    struct event event;
    bool has_log;
};

/* The lanes' pages are merged into batches, and only a batch's content is in memory. */
struct walker {
    struct client *client;
    const struct walk *walk;
    struct lane *lanes;
    size_t lane_count;
    struct entry batch[PAGE_EVENTS];
    size_t batch_count;
};

static const redisReply *next_row(const struct lane *lane)
{
    return lane->row < lane->page->elements ? lane->page->element[lane->row] : NULL;
}

static int turn_page_if_needed(struct walker *walker, struct lane *lane, struct error *err)
{
    if (lane->page && lane->row < PAGE_EVENTS)
        return 0;
    struct command page = ask_script(walker->client, "page", lane->endpoint);
    command_add_number(&page, walker->walk->states ? walker->walk->states : STATES_ALL);
    command_add_number(&page, lane->after);
    command_add_number(&page, lane->before);
    command_add_number(&page, walker->walk->oldest_first);
    command_add_number(&page, PAGE_EVENTS);
    freeReplyObject(lane->page);
    lane->page = ask(walker->client, page, err);
    lane->row = 0;
    return lane->page ? 0 : -1;
}

/* Sets best to the lane whose event comes next, or to NULL at the end. */
static int choose_lane(struct walker *walker, struct lane **best, struct error *err)
{
    int64_t best_position = 0;
    *best = NULL;
    for (struct lane *lane = walker->lanes; lane < walker->lanes + walker->lane_count; lane++) {
        if (turn_page_if_needed(walker, lane, err) < 0)
            return -1;
        if (!next_row(lane))
            continue;
        int64_t position = ask_number_at(next_row(lane), ROW_POSITION);
        if (!*best || (position < best_position) == walker->walk->oldest_first) {
            *best = lane;
            best_position = position;
        }
    }
    return 0;
}

/* Moves the lane's next event to the batch. Returns the bytes that it will need there. */
static int64_t take_row(struct walker *walker, struct lane *lane)
{
    const redisReply *row = next_row(lane);
    lane->row++;
    struct event event = {
        .token = ask_number_at(row, ROW_TOKEN),
        .position = ask_number_at(row, ROW_POSITION),
        .state = (enum state)ask_number_at(row, ROW_STATE),
        .attempts = ask_number_at(row, ROW_ATTEMPTS),
        .attempt_log = slice_of(""),
    };
    *(event.state == STATE_RETRYING ? &event.due_ms : &event.finished_ms) =
        ask_number_at(row, ROW_TIMER_MS);
    *(walker->walk->oldest_first ? &lane->after : &lane->before) = event.position;

    int64_t log_bytes =
        walker->walk->parts & EVENT_ATTEMPT_LOG ? ask_number_at(row, ROW_LOG_BYTES) : 0;
    walker->batch[walker->batch_count++] = (struct entry){lane, event, log_bytes > 0};
    return ask_number_at(row, ROW_RECORD_BYTES) + log_bytes;
}

/* Asks with plain commands, since Lua would hash and copy every byte. */
static int load_lane(struct walker *walker, struct lane *lane, struct error *err)
{
    const char *prefix = client_config(walker->client)->redis_prefix;
    struct command records = ask_key(walker->client, "HMGET", lane->endpoint, "events", 0);
    struct command logs = command_of("MGET");
    for (const struct entry *e = walker->batch; e < walker->batch + walker->batch_count; e++) {
        if (e->lane == lane)
            command_add_number(&records, e->event.token);
        if (e->lane == lane && e->has_log)
            command_add_key(&logs, prefix, slice_of(lane->endpoint), "attempts", e->event.token);
    }
    lane->records = ask(walker->client, records, err);
    if (!lane->records || logs.count == 1) {
        buffer_release(&logs.arguments);
        return lane->records ? 0 : -1;
    }
    lane->logs = ask(walker->client, logs, err);
    return lane->logs ? 0 : -1;
}

static void unload_lanes(struct walker *walker)
{
    for (struct lane *lane = walker->lanes; lane < walker->lanes + walker->lane_count; lane++) {
        freeReplyObject(lane->records);
        freeReplyObject(lane->logs);
        lane->records = lane->logs = NULL;
        lane->records_used = lane->logs_used = 0;
    }
}

static int fill_batch(struct walker *walker, struct error *err)
{
    walker->batch_count = 0;
    for (int64_t bytes = 0; walker->batch_count < PAGE_EVENTS && bytes < BATCH_BYTES;) {
        struct lane *lane;
        if (choose_lane(walker, &lane, err) < 0)
            return -1;
        if (!lane)
            break;
        bytes += take_row(walker, lane);
    }
    for (size_t i = 0; i < walker->batch_count; i++)
        if (!walker->batch[i].lane->records && load_lane(walker, walker->batch[i].lane, err) < 0)
            return -1;
    return 0;
}

/* An event that has been deleted since its page was read is passed over. */
static enum walk_step visit_entry(struct walker *walker, struct entry *entry, event_visit_fn *visit,
                                  void *context, struct error *err)
{
    struct lane *lane = entry->lane;
    struct event *event = &entry->event;
    const redisReply *record = lane->records->element[lane->records_used++];
    const redisReply *log = entry->has_log ? lane->logs->element[lane->logs_used++] : NULL;
    if (!record->str)
        return WALK_ON;
    if (!record_decode(reply_slice(record), &event->record))
        return error_set(err, "event %lld of %s is damaged, or from a newer version",
                         (long long)event->token, lane->endpoint);
    if (log && log->str)
        event->attempt_log = reply_slice(log);
    if (event->record.body.data || !(walker->walk->parts & EVENT_BODY))
        return visit(context, event, err);

    redisReply *body = ask(
        walker->client, ask_key(walker->client, "GET", lane->endpoint, "body", event->token), err);
    if (!body)
        return WALK_FAIL;
    event->record.body = reply_slice(body);
    enum walk_step step = body->str ? visit(context, event, err) : WALK_ON;
    freeReplyObject(body);
    return step;
}

static int walk_lanes(struct walker *walker, event_visit_fn *visit, void *context,
                      struct error *err)
{
    enum walk_step step;
    do {
        step = fill_batch(walker, err) < 0 ? WALK_FAIL : WALK_ON;
        for (size_t i = 0; i < walker->batch_count && step == WALK_ON; i++)
            step = visit_entry(walker, &walker->batch[i], visit, context, err);
        unload_lanes(walker);
    } while (step == WALK_ON && walker->batch_count);
    return step == WALK_FAIL ? -1 : 0;
}

int events_walk(struct client *client, const struct walk *walk, event_visit_fn *visit,
                void *context, struct error *err)
{
    int64_t last = events_last_position(client, err);
    char **names = NULL;
    if (last < 0 || (!walk->endpoint && !(names = census_names(client, err))))
        return -1;

    struct walker *walker = memory_zeroed(sizeof *walker);
    walker->client = client;
    walker->walk = walk;
    while (names ? names[walker->lane_count] != NULL : walker->lane_count == 0)
        walker->lane_count++;
    walker->lanes = memory_zeroed((walker->lane_count + 1) * sizeof *walker->lanes);
    for (size_t i = 0; i < walker->lane_count; i++)
        walker->lanes[i] = (struct lane){
            .endpoint = names ? names[i] : walk->endpoint,
            .after = walk->after,
            .before = walk->before && walk->before <= last ? walk->before : last + 1,
        };

    int result = walk_lanes(walker, visit, context, err);
    for (size_t i = 0; i < walker->lane_count; i++)
        freeReplyObject(walker->lanes[i].page);
    free(walker->lanes);
    free(walker);
    words_free(names);
    return result;
}

struct single {
    event_visit_fn *visit;
    void *context;
    bool is_found;
};

static enum walk_step visit_single(void *context, const struct event *event, struct error *err)
{
    struct single *single = context;
    single->is_found = true;
    return single->visit(single->context, event, err);
}

int events_visit(struct client *client, const char *endpoint, int64_t token, unsigned parts,
                 event_visit_fn *visit, void *context, struct error *err)
{
    struct command locate = ask_script(client, "locate", endpoint);
    command_add_number(&locate, token);
    int64_t position = ask_number(client, locate, err);
    if (position <= 0)
        return (int)position;

    struct walk walk = {
        .endpoint = endpoint, .after = position - 1, .before = position + 1, .parts = parts};
    struct single single = {visit, context, false};
    return events_walk(client, &walk, visit_single, &single, err) < 0 ? -1 : single.is_found;
}

int64_t events_last_position(struct client *client, struct error *err)
{
    struct command get = command_of("HGET");
    command_add_joined(&get, slice_of(client_config(client)->redis_prefix), slice_of(":meta"));
    command_add_text(&get, "position");
    return ask_number(client, get, err);
}

int64_t events_position_before(int64_t wall_ms)
{
    return wall_ms > CLOCKS_APART_MS ? (wall_ms - CLOCKS_APART_MS) * 1000 : 0;
}

int events_token_of(struct client *client, const char *endpoint, struct slice id, int64_t *token,
                    struct error *err)
{
    struct digest digest = identity_digest(id);
    struct command get = command_of("GET");
    command_add_digest_key(&get, client_config(client)->redis_prefix, slice_of(endpoint), "id",
                           &digest);
    *token = ask_number(client, get, err);
    return *token < 0 ? -1 : 0;
}
