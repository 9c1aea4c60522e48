#include "store/query/events.h"
#include "base/memory.h"
#include "base/words.h"
#include "store/body/large_body.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    PAGE_EVENTS = 256,
    BATCH_BYTES = 1 << 20,
    NAMED_ID_BYTES = 200,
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
    ROW_VERSION,
};

/* One endpoint's part in a walk. */
struct cursor {
    const char *endpoint;
    int64_t after, before; /* what is left to take */
    redisReply *page;
    size_t row;
    redisReply *records, *logs; /* of its events in the current batch */
    size_t records_used, logs_used;
    bool is_omitted;
};

/* An event in the walker's batch. */
struct listed {
    struct cursor *cursor;
    struct stored_event event;
    int64_t record_bytes, log_bytes; /* as its row gave them */
};

/* The cursors' pages are merged into batches, and only a batch's content is in memory. */
struct walker {
    struct client *client;
    const struct walk *walk;
    struct cursor *cursors;
    size_t cursor_count;
    struct listed batch[PAGE_EVENTS];
    size_t batch_count;
    char stand_in[sizeof "damaged-" + NUMBER_BYTES]; /* for an id that cannot be read */
};

static const redisReply *next_row(const struct cursor *cursor)
{
    bool has_row = !cursor->is_omitted && cursor->row < cursor->page->elements;
    return has_row ? cursor->page->element[cursor->row] : NULL;
}

/* After a failure, the walk goes on without this endpoint if the fault is its own. */
static int omit_cursor(struct walker *walker, struct cursor *cursor, struct error *err)
{
    cursor->is_omitted = true;
    return omissions_add_endpoint(walker->walk->omissions, walker->client, cursor->endpoint, err);
}

static int turn_page_if_needed(struct walker *walker, struct cursor *cursor, struct error *err)
{
    if (cursor->is_omitted || (cursor->page && cursor->row < PAGE_EVENTS))
        return 0;
    struct command page = client_script(walker->client, "page", cursor->endpoint);
    command_add_number(&page, walker->walk->states ? walker->walk->states : STATES_ALL);
    command_add_number(&page, cursor->after);
    command_add_number(&page, cursor->before);
    command_add_number(&page, walker->walk->oldest_first);
    command_add_number(&page, PAGE_EVENTS);
    freeReplyObject(cursor->page);
    cursor->page = client_call(walker->client, page, err);
    cursor->row = 0;
    return cursor->page ? 0 : omit_cursor(walker, cursor, err);
}

/* Sets best to the cursor whose event comes next, or to NULL at the end. */
static int choose_cursor(struct walker *walker, struct cursor **best, struct error *err)
{
    int64_t best_position = 0;
    *best = NULL;
    for (struct cursor *cursor = walker->cursors; cursor < walker->cursors + walker->cursor_count;
         cursor++) {
        if (turn_page_if_needed(walker, cursor, err) < 0)
            return -1;
        if (!next_row(cursor))
            continue;
        int64_t position = reply_number_at(next_row(cursor), ROW_POSITION);
        if (!*best || (position < best_position) == walker->walk->oldest_first) {
            *best = cursor;
            best_position = position;
        }
    }
    return 0;
}

/* Moves the cursor's next event to the batch. Returns the bytes that it will need there. */
static int64_t take_row(struct walker *walker, struct cursor *cursor)
{
    const redisReply *row = next_row(cursor);
    cursor->row++;
    struct stored_event event = {
        .token = reply_number_at(row, ROW_TOKEN),
        .position = reply_number_at(row, ROW_POSITION),
        .state = (enum state)reply_number_at(row, ROW_STATE),
        .version = reply_number_at(row, ROW_VERSION),
        .attempts = reply_number_at(row, ROW_ATTEMPTS),
        .attempt_log = slice_of(""),
    };
    *(event.state == STATE_RETRYING ? &event.due_ms : &event.finished_ms) =
        reply_number_at(row, ROW_TIMER_MS);
    *(walker->walk->oldest_first ? &cursor->after : &cursor->before) = event.position;

    int64_t log_bytes =
        walker->walk->parts & EVENT_ATTEMPT_LOG ? reply_number_at(row, ROW_LOG_BYTES) : 0;
    int64_t record_bytes = reply_number_at(row, ROW_RECORD_BYTES);
    walker->batch[walker->batch_count++] = (struct listed){cursor, event, record_bytes, log_bytes};
    return record_bytes + log_bytes;
}

/* Asks with plain commands, since Lua would hash and copy every byte. */
static int load_cursor(struct walker *walker, struct cursor *cursor, struct error *err)
{
    const char *prefix = client_config(walker->client)->redis_prefix;
    struct command records =
        client_key_command(walker->client, "HMGET", cursor->endpoint, "events", 0);
    struct command logs = command_of("MGET");
    for (const struct listed *e = walker->batch; e < walker->batch + walker->batch_count; e++) {
        if (e->cursor == cursor)
            command_add_number(&records, e->event.token);
        if (e->cursor == cursor && e->log_bytes)
            command_add_key(&logs, prefix, slice_of(cursor->endpoint), "attempts", e->event.token);
    }
    cursor->records = client_call(walker->client, records, err);
    if (!cursor->records || logs.count == 1) {
        buffer_release(&logs.arguments);
        return cursor->records ? 0 : -1;
    }
    cursor->logs = client_call(walker->client, logs, err);
    return cursor->logs ? 0 : -1;
}

static void unload_cursors(struct walker *walker)
{
    for (struct cursor *cursor = walker->cursors; cursor < walker->cursors + walker->cursor_count;
         cursor++) {
        freeReplyObject(cursor->records);
        freeReplyObject(cursor->logs);
        cursor->records = cursor->logs = NULL;
        cursor->records_used = cursor->logs_used = 0;
    }
}

static int fill_batch(struct walker *walker, struct error *err)
{
    walker->batch_count = 0;
    for (int64_t bytes = 0; walker->batch_count < PAGE_EVENTS && bytes < BATCH_BYTES;) {
        struct cursor *cursor;
        if (choose_cursor(walker, &cursor, err) < 0)
            return -1;
        if (!cursor)
            break;
        bytes += take_row(walker, cursor);
    }
    for (size_t i = 0; i < walker->batch_count; i++) {
        struct cursor *cursor = walker->batch[i].cursor;
        if (!cursor->is_omitted && !cursor->records && load_cursor(walker, cursor, err) < 0 &&
            omit_cursor(walker, cursor, err) < 0)
            return -1;
    }
    return 0;
}

struct error events_explain_damage(const struct stored_event *event)
{
    const struct record *record = &event->record;
    struct error cause;
    error_set(&cause, "event \"%.*s\" of %.*s is damaged: %s. `events delete` removes it.",
              (int)MIN(record->id.bytes, NAMED_ID_BYTES), record->id.data,
              (int)record->endpoint.bytes, record->endpoint.data, event->damage);
    return cause;
}

/* Fills in what the event's place in the store tells about it. */
static void make_up_head(struct walker *walker, struct listed *listed)
{
    struct stored_event *event = &listed->event;
    struct slice none = slice_of("");
    snprintf(walker->stand_in, sizeof walker->stand_in, "damaged-%" PRId64, event->token);
    event->record = (struct record){
        .endpoint = slice_of(listed->cursor->endpoint),
        .id = slice_of(walker->stand_in),
        .id_digest = identity_digest(slice_of(walker->stand_in)),
        .received_ms = event->position / 1000,
        .sender = none,
        .type = none,
        .content_type = none,
        .headers = none,
        .query = none,
        .key = none,
    };
}

static void read_record(struct walker *walker, struct listed *listed, struct slice stored)
{
    struct stored_event *event = &listed->event;
    if (record_decode(stored, &event->record))
        return;
    event->remains[0] = stored;
    if (record_decode_head(stored, &event->record)) {
        event->damage = "its body fails its checksum";
    } else {
        event->damage = stored.bytes ? "its record fails its checksum" : "its record is missing";
        make_up_head(walker, listed);
    }
}

/* Returns 1, with a reply in body that the caller frees; 0 if the event has gone; or -1. */
static int read_large_body(struct walker *walker, struct listed *listed, redisReply **body,
                           struct error *err)
{
    struct stored_event *event = &listed->event;
    const char *endpoint = listed->cursor->endpoint;
    struct body_key key = {client_config(walker->client)->redis_prefix, slice_of(endpoint),
                           event->token};
    *body = client_call(walker->client, large_body_read(key), err);
    if (!*body && !strstr(err->message, "WRONGTYPE"))
        return -1;
    bool is_there = *body && (*body)->str;
    if (is_there && !event->damage && record_matches_body(&event->record, reply_slice(*body))) {
        event->record.body = reply_slice(*body);
        return 1;
    }
    if (!event->damage)
        event->damage = is_there ? "its body fails its checksum" : "its body is missing";
    if (is_there)
        event->remains[1] = reply_slice(*body);
    int64_t position =
        is_there ? 1 : events_position_of(walker->client, endpoint, event->token, err);
    return position > 0 ? 1 : (int)position;
}

static enum walk_step visit_loaded(struct walker *walker, struct stored_event *event,
                                   event_visit_fn *visit, void *context, struct error *err)
{
    if (event->damage)
        event->record.body.data = NULL;
    if (!event->damage || walker->walk->parts & EVENT_DAMAGED)
        return visit(context, event, err);
    *err = events_explain_damage(event);
    return omissions_add(walker->walk->omissions, err) < 0 ? WALK_FAIL : WALK_ON;
}

/* An event that has been deleted since its page was read is passed over. */
static enum walk_step visit_listed(struct walker *walker, struct listed *listed,
                                   event_visit_fn *visit, void *context, struct error *err)
{
    struct cursor *cursor = listed->cursor;
    struct stored_event *event = &listed->event;
    if (cursor->is_omitted)
        return WALK_ON;
    const redisReply *record = cursor->records->element[cursor->records_used++];
    const redisReply *log = listed->log_bytes ? cursor->logs->element[cursor->logs_used++] : NULL;
    if (!record->str && listed->record_bytes)
        return WALK_ON;
    if (log && log->str)
        event->attempt_log = reply_slice(log);
    read_record(walker, listed, record->str ? reply_slice(record) : slice_of(""));

    redisReply *body = NULL;
    bool needs_body =
        walker->walk->parts & EVENT_BODY && (event->damage || !event->record.body.data);
    int found = needs_body ? read_large_body(walker, listed, &body, err) : 1;
    bool waits = event->state == STATE_PENDING || event->state == STATE_RETRYING;
    if (found > 0 && waits && walker->walk->parts & EVENT_WAITING &&
        waiting_read(walker->client, cursor->endpoint, event->token, &event->waiting, err) < 0)
        found = -1;
    enum walk_step step = found > 0 ? visit_loaded(walker, event, visit, context, err) : WALK_ON;
    freeReplyObject(body);
    return found < 0 && omit_cursor(walker, cursor, err) < 0 ? WALK_FAIL : step;
}

static int walk_cursors(struct walker *walker, event_visit_fn *visit, void *context,
                        struct error *err)
{
    enum walk_step step;
    do {
        step = fill_batch(walker, err) < 0 ? WALK_FAIL : WALK_ON;
        for (size_t i = 0; i < walker->batch_count && step == WALK_ON; i++)
            step = visit_listed(walker, &walker->batch[i], visit, context, err);
        unload_cursors(walker);
    } while (step == WALK_ON && walker->batch_count);
    return step == WALK_FAIL ? -1 : 0;
}

int events_walk(struct client *client, const struct walk *walk, event_visit_fn *visit,
                void *context, struct error *err)
{
    int64_t last = events_last_position(client, err);
    char **names = NULL;
    if (last < 0 ||
        (!walk->endpoint && !(names = omissions_read_names(walk->omissions, client, err))))
        return -1;

    struct walker *walker = memory_zeroed(sizeof *walker);
    walker->client = client;
    walker->walk = walk;
    if (names)
        words_keep_chosen(names, walk->patterns);
    walker->cursor_count = names ? words_count(names) : 1;
    walker->cursors = memory_zeroed((walker->cursor_count + 1) * sizeof *walker->cursors);
    for (size_t i = 0; i < walker->cursor_count; i++)
        walker->cursors[i] = (struct cursor){
            .endpoint = names ? names[i] : walk->endpoint,
            .after = walk->after,
            .before = walk->before && walk->before <= last ? walk->before : last + 1,
        };

    int result = walk_cursors(walker, visit, context, err);
    for (size_t i = 0; i < walker->cursor_count; i++)
        freeReplyObject(walker->cursors[i].page);
    free(walker->cursors);
    free(walker);
    words_free(names);
    return result;
}

struct single {
    event_visit_fn *visit;
    void *context;
    bool is_found;
};

static enum walk_step visit_single(void *context, const struct stored_event *event,
                                   struct error *err)
{
    struct single *single = context;
    single->is_found = true;
    return single->visit(single->context, event, err);
}

int events_visit(struct client *client, const char *endpoint, int64_t token, unsigned parts,
                 event_visit_fn *visit, void *context, struct error *err)
{
    int64_t position = events_position_of(client, endpoint, token, err);
    if (position <= 0)
        return (int)position;

    struct walk walk = {
        .endpoint = endpoint, .after = position - 1, .before = position + 1, .parts = parts};
    struct single single = {visit, context, false};
    return events_walk(client, &walk, visit_single, &single, err) < 0 ? -1 : single.is_found;
}

int64_t events_position_of(struct client *client, const char *endpoint, int64_t token,
                           struct error *err)
{
    struct command locate = client_script(client, "locate", endpoint);
    command_add_number(&locate, token);
    int64_t position = client_number(client, locate, err);
    return position < 0 ? omissions_add_endpoint(NULL, client, endpoint, err) : position;
}

int64_t events_last_position(struct client *client, struct error *err)
{
    struct command get = command_of("HGET");
    command_add_joined(&get, slice_of(client_config(client)->redis_prefix), slice_of(":meta"));
    command_add_text(&get, "last_position");
    return client_number(client, get, err);
}

int64_t events_position_before(int64_t wall_ms)
{
    return wall_ms > CLOCKS_APART_MS ? (wall_ms - CLOCKS_APART_MS) * 1000 : 0;
}

int events_token_of(struct client *client, const char *endpoint, struct slice id, int64_t *token,
                    struct error *err)
{
    struct digest digest = identity_digest(id);
    struct command get = client_script(client, "find", endpoint);
    command_add_digest_key(&get, client_config(client)->redis_prefix, slice_of(endpoint), "id",
                           &digest);
    *token = client_number(client, get, err);
    return *token < 0 ? omissions_add_endpoint(NULL, client, endpoint, err) : 0;
}
