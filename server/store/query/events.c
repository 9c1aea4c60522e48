#include "store/query/events.h"
#include "base/memory.h"
#include "base/sort.h"
#include "base/words.h"
#include "store/body/separate_body.h"
#include "store/query/event_batch.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    BATCHES = 3,
    FIRST_BATCH_ROWS = 8,
    BATCH_BYTES = 1 << 19,
    NAMED_ID_BYTES = 200,
    CLOCKS_APART_MS = 60000, /* positions follow Redis's clock, and arrival times a receiver's */
};

/* While one batch is visited, Redis loads the next two, so that it never waits for us.
 * No other content is in memory. */
struct walker {
    struct client *client;
    const struct walk *walk;
    event_visit_fn *visit;
    void *context;
    struct cursors *cursors;
    struct event_batch batches[BATCHES];
    char stand_in[sizeof "damaged-" + NUMBER_BYTES]; /* for an id that cannot be read */

    /* With a sieve. */
    struct event_batch kept;
    struct buffer matches;  /* rows, from at most a page of each endpoint */
    int64_t bound, dropped; /* how far all is done, and how many were dropped since */
};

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
static void make_up_head(struct walker *walker, const char *endpoint, struct stored_event *event)
{
    struct slice none = slice_of("");
    snprintf(walker->stand_in, sizeof walker->stand_in, "damaged-%" PRId64, event->token);
    event->record = (struct record){
        .endpoint = slice_of(endpoint),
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

static void read_record(struct walker *walker, const char *endpoint, struct stored_event *event,
                        struct slice stored)
{
    if (record_decode(stored, &event->record))
        return;
    event->remains[0] = stored;
    if (record_decode_head(stored, &event->record)) {
        event->damage = "its body fails its checksum";
    } else {
        event->damage = stored.bytes ? "its record fails its checksum" : "its record is missing";
        make_up_head(walker, endpoint, event);
    }
}

/* Returns 1, with a reply in body that the caller frees; 0 if the event has gone; or -1. */
static int read_separate_body(struct walker *walker, const char *endpoint,
                              struct stored_event *event, redisReply **body, struct error *err)
{
    struct body_key key = {client_config(walker->client)->redis_prefix, slice_of(endpoint),
                           event->token};
    *body = client_call(walker->client, separate_body_read(key), err);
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
                                   struct error *err)
{
    if (event->damage)
        event->record.body.data = NULL;
    if (!event->damage || walker->walk->parts & EVENT_DAMAGED)
        return walker->visit(walker->context, event, err);
    *err = events_explain_damage(event);
    return omissions_add(walker->walk->omissions, err) < 0 ? WALK_FAIL : WALK_ON;
}

/* Adds what takes a call of its own. Returns 1, or 0 if the event has gone, or -1. */
static int complete(struct walker *walker, const char *endpoint, struct stored_event *event,
                    redisReply **body, struct error *err)
{
    bool wants_body = walker->walk->parts & EVENT_BODY ||
                      !(event->damage || record_has_large_body(&event->record));
    int64_t found = 1;
    if (event->damage && !event->remains[0].bytes)
        found = events_position_of(walker->client, endpoint, event->token, err);
    if (found > 0 && wants_body && (event->damage || !event->record.body.data))
        found = read_separate_body(walker, endpoint, event, body, err);
    return found > 0 ? 1 : (int)found;
}

static struct stored_event read_event(struct walker *walker, const struct event_batch *batch,
                                      size_t at)
{
    const struct row *row = &batch->entries[at].row;
    struct stored_event event = {
        .token = row->token, .position = row->position, .attempt_log = event_batch_log(batch, at)};
    read_record(walker, cursor_endpoint(row->cursor), &event, event_batch_record(batch, at));
    /* If the batch has a body that is not right, read_separate_body will find out why. */
    struct slice body = event_batch_body(batch, at);
    if (body.bytes && !event.damage && record_matches_body(&event.record, body))
        event.record.body = body;
    return event;
}

/* An event that has been deleted since its page was read, or has left the states, is passed over.
 */
static enum walk_step visit_entry(struct walker *walker, const struct event_batch *batch, size_t at,
                                  struct error *err)
{
    struct cursor *cursor = batch->entries[at].row.cursor;
    if (cursor_is_omitted(cursor))
        return WALK_ON;
    struct event_standing standing = event_batch_standing(batch, at);
    if (standing.has_gone ||
        (walker->walk->states && !(walker->walk->states & 1U << standing.state)))
        return WALK_ON;
    struct stored_event event = read_event(walker, batch, at);
    event.state = standing.state;
    event.version = standing.version;
    event.attempts = standing.attempts;
    *(event.state == STATE_RETRYING ? &event.due_ms : &event.finished_ms) = standing.timer_ms;

    bool waits = event.state == STATE_PENDING || event.state == STATE_RETRYING;
    if (waits)
        event.waiting = event_batch_waiting(batch, at, client_config(walker->client));

    redisReply *body = NULL;
    int found = complete(walker, cursor_endpoint(cursor), &event, &body, err);
    enum walk_step step = found > 0 ? visit_loaded(walker, &event, err) : WALK_ON;
    freeReplyObject(body);
    return found < 0 && cursors_omit(walker->cursors, cursor, err) < 0 ? WALK_FAIL : step;
}

static enum walk_step visit_batch(struct walker *walker, const struct event_batch *batch,
                                  struct error *err)
{
    enum walk_step step = WALK_ON;
    for (size_t i = 0; i < batch->count && step == WALK_ON; i++)
        step = visit_entry(walker, batch, i, err);
    return step;
}

static bool sieve_keeps(struct walker *walker, const struct event_batch *batch, size_t at)
{
    if (cursor_is_omitted(batch->entries[at].row.cursor))
        return false;
    struct stored_event event = read_event(walker, batch, at);
    return event.damage || (walker->walk->parts & EVENT_BODY && !event.record.body.data) ||
           walker->walk->keeps(walker->context, &event);
}

/* To look for a log that is not there costs Redis as much as to find a record. */
static unsigned parts_to_sift(const struct walk *walk, const struct event_batch *batch)
{
    unsigned parts = BATCH_RECORDS | (walk->parts & EVENT_BODY ? BATCH_BODIES : 0);
    for (size_t i = 0; walk->parts & EVENT_ATTEMPT_LOG && i < batch->count; i++)
        if (!batch->entries[i].row.is_untried)
            return parts | BATCH_LOGS;
    return parts;
}

static unsigned parts_to_visit(const struct walk *walk)
{
    return BATCH_RECORDS | BATCH_BODIES | BATCH_STANDINGS |
           (walk->parts & EVENT_ATTEMPT_LOG ? BATCH_LOGS : 0) |
           (walk->parts & EVENT_WAITING ? BATCH_REASONS : 0);
}

static int start_batch(struct walker *walker, struct event_batch *batch, size_t rows,
                       struct error *err)
{
    const struct walk *walk = walker->walk;
    int found = 1;
    event_batch_empty(batch);
    for (struct row row;
         batch->count < rows && (found = cursors_next(walker->cursors, &row, err)) > 0;)
        event_batch_add(batch, &row);
    return found < 0
               ? -1
               : event_batch_ask(batch, walker->client,
                                 walk->keeps ? parts_to_sift(walk, batch) : parts_to_visit(walk),
                                 err);
}

/* Asking each event's size would cost as much as loading it, so the last batch is the guide.
 * Large bodies are no part of a batch, which limits the harm of a wrong guess. */
static size_t next_batch_rows(size_t rows, int64_t bytes)
{
    size_t fitting = rows * BATCH_BYTES / ((size_t)bytes + 1) + 1;
    return MIN(fitting, MIN(2 * rows, EVENT_BATCH_ROWS));
}

/* Returns the bytes loaded, or -1. */
static int64_t load_kept(struct walker *walker, unsigned parts, struct error *err)
{
    return event_batch_ask(&walker->kept, walker->client, parts, err) < 0
               ? -1
               : event_batch_wait(&walker->kept, walker->client, walker->cursors, err);
}

/* Adds the events that the sieve keeps to the matches, with their true positions. */
static int sift_batch(struct walker *walker, const struct event_batch *batch, struct error *err)
{
    struct event_batch *kept = &walker->kept;
    event_batch_empty(kept);
    for (size_t i = 0; i < batch->count; i++)
        if (sieve_keeps(walker, batch, i))
            event_batch_add(kept, &batch->entries[i].row);
    if (kept->count && load_kept(walker, BATCH_STANDINGS, err) < 0)
        return -1;
    for (size_t i = 0; i < kept->count; i++) {
        struct row row = kept->entries[i].row;
        if (!cursor_is_omitted(row.cursor) &&
            (row.position = event_batch_standing(kept, i).position))
            buffer_add(&walker->matches, &row, sizeof row);
    }
    return 0;
}

static int newest_first(const void *a, const void *b)
{
    return sort_by_number(b, a);
}

/* Visits the matches up to that bound, or with 0 all. They are loaded anew, so that their content
 * is no older than their standing. */
static enum walk_step visit_matches(struct walker *walker, int64_t bound, struct error *err)
{
    bool oldest_first = walker->walk->oldest_first;
    struct row *rows = (struct row *)walker->matches.data;
    size_t count = walker->matches.bytes / sizeof *rows, due = 0;
    if (!count)
        return WALK_ON;
    qsort(rows, count, sizeof *rows, oldest_first ? sort_by_number : newest_first);
    while (due < count &&
           (!bound || (oldest_first ? rows[due].position <= bound : rows[due].position >= bound)))
        due++;

    enum walk_step step = WALK_ON;
    for (size_t at = 0, size = FIRST_BATCH_ROWS; at < due && step == WALK_ON;) {
        event_batch_empty(&walker->kept);
        while (at < due && walker->kept.count < size)
            event_batch_add(&walker->kept, &rows[at++]);
        int64_t bytes = load_kept(walker, parts_to_visit(walker->walk), err);
        if (bytes < 0)
            return WALK_FAIL;
        step = visit_batch(walker, &walker->kept, err);
        size = next_batch_rows(size, bytes);
    }
    buffer_drop_front(&walker->matches, due * sizeof *rows);
    return step;
}

/* Rows come only roughly in order here, so a match waits until the walk has passed its position. */
static enum walk_step sift_and_visit(struct walker *walker, const struct event_batch *batch,
                                     struct error *err)
{
    const struct walk *walk = walker->walk;
    if (sift_batch(walker, batch, err) < 0)
        return WALK_FAIL;
    walker->dropped += (int64_t)(batch->count - walker->kept.count);
    int64_t bound = batch->entries[batch->count - 1].row.position;
    if (bound == walker->bound)
        return WALK_ON;
    enum walk_step step = visit_matches(walker, bound, err);
    if (step == WALK_ON && walk->passed)
        walk->passed(walker->context, walker->dropped, bound);
    walker->dropped = 0;
    walker->bound = bound;
    return step;
}

static int walk_batches(struct walker *walker, struct error *err)
{
    for (size_t i = 0; i < BATCHES - 1; i++)
        if (start_batch(walker, &walker->batches[i], FIRST_BATCH_ROWS, err) < 0)
            return -1;
    enum walk_step step = WALK_ON;
    for (size_t i = 0; step == WALK_ON && walker->batches[i % BATCHES].count; i++) {
        struct event_batch *batch = &walker->batches[i % BATCHES];
        struct event_batch *spare = &walker->batches[(i + BATCHES - 1) % BATCHES];
        int64_t bytes = event_batch_wait(batch, walker->client, walker->cursors, err);
        if (bytes < 0 || start_batch(walker, spare, next_batch_rows(batch->count, bytes), err) < 0)
            return -1;
        step = (walker->walk->keeps ? sift_and_visit : visit_batch)(walker, batch, err);
    }
    if (step == WALK_ON)
        step = visit_matches(walker, 0, err);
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
    if (names)
        words_keep_chosen(names, walk->patterns);
    const char *const only[] = {walk->endpoint, NULL};
    struct range range = {
        .states = walk->states ? walk->states : STATES_ALL,
        .after = walk->after,
        .before = walk->before && walk->before <= last ? walk->before : last + 1,
        .oldest_first = walk->oldest_first,
        .is_rough = walk->keeps,
    };
    struct walker *walker = memory_zeroed(sizeof *walker);
    walker->client = client;
    walker->walk = walk;
    walker->visit = visit;
    walker->context = context;
    walker->bound = range.oldest_first ? range.after : range.before;
    walker->cursors =
        cursors_new(client, names ? (const char *const *)names : only, range, walk->omissions);

    int result = walk_batches(walker, err);
    client_wait(client, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        event_batch_empty(&walker->batches[i]);
    event_batch_empty(&walker->kept);
    buffer_release(&walker->matches);
    cursors_free(walker->cursors);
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
