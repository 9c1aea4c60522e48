#include "store/query/replay_check.h"
#include "base/clock.h"
#include "base/memory.h"
#include "spool/spool_files.h"
#include "store/query/events.h"

static int by_digest(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static int by_time(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int add_record(void *context, const struct record *record)
{
    struct precedents *precedents = context;
    if (slice_is(record->endpoint, precedents->endpoint->name)) {
        struct digest digests[] = {record->guard, identity_digest(record->body)};
        buffer_add(&precedents->digests, digests, sizeof digests);
    }
    return 0;
}

static enum walk_step add_event(void *context, const struct event *event, struct error *err)
{
    (void)err;
    add_record(context, &event->record);
    return WALK_ON;
}

/* The spool comes first, since events move from there to Redis. */
static int read_digests(struct precedents *precedents, struct error *err)
{
    struct walk walk = {.endpoint = precedents->endpoint->name, .parts = EVENT_BODY};
    const char *state_dir = client_config(precedents->client)->state_dir;
    buffer_reserve(&precedents->digests, 0);
    if (spool_files_each(state_dir, add_record, precedents, err) < 0 ||
        events_walk(precedents->client, &walk, add_event, precedents, err) < 0)
        return -1;
    qsort(precedents->digests.data, precedents->digests.bytes / sizeof(struct digest),
          sizeof(struct digest), by_digest);
    precedents->has_digests = true;
    return 0;
}

static bool has_digest(const struct precedents *precedents, struct digest digest)
{
    return bsearch(&digest, precedents->digests.data, precedents->digests.bytes / sizeof digest,
                   sizeof digest, by_digest);
}

int precedents_hold(struct precedents *precedents, const struct record *record, bool by_body,
                    struct error *err)
{
    if (!precedents->has_digests && read_digests(precedents, err) < 0)
        return -1;
    return has_digest(precedents, record->guard) ||
           (by_body && has_digest(precedents, identity_digest(record->body)));
}

static int read_gaps(struct precedents *precedents, struct error *err)
{
    const struct endpoint *endpoint = precedents->endpoint;
    const char *prefix = client_config(precedents->client)->redis_prefix;
    buffer_reserve(&precedents->gaps, 0);
    for (char *cursor = memory_copy_text("0"); cursor;) {
        struct command step = command_script("forgotten", prefix, slice_of(endpoint->name));
        command_add_text(&step, cursor);
        free(cursor);
        redisReply *page = client_call(precedents->client, &step, err);
        if (!page)
            return -1;
        for (size_t i = 1; i < page->elements; i++) {
            int64_t arrived_ms =
                clock_wall_ms() + page->element[i]->integer - endpoint->dedup_ttl_ms;
            buffer_add(&precedents->gaps, &arrived_ms, sizeof arrived_ms);
        }
        const char *next = page->element[0]->str;
        cursor = strcmp(next, "0") ? memory_copy_text(next) : NULL;
        freeReplyObject(page);
    }
    qsort(precedents->gaps.data, precedents->gaps.bytes / sizeof(int64_t), sizeof(int64_t),
          by_time);
    precedents->has_gaps = true;
    return 0;
}

static int within_range(const void *range, const void *time)
{
    const int64_t *bounds = range, ms = *(const int64_t *)time;
    return (ms < bounds[0]) - (ms > bounds[1]);
}

int precedents_have_gap(struct precedents *precedents, int64_t from_ms, int64_t to_ms,
                        struct error *err)
{
    if (!precedents->has_gaps && read_gaps(precedents, err) < 0)
        return -1;
    return bsearch((int64_t[]){from_ms, to_ms}, precedents->gaps.data,
                   precedents->gaps.bytes / sizeof(int64_t), sizeof(int64_t), within_range) != NULL;
}

void precedents_release(struct precedents *precedents)
{
    buffer_release(&precedents->digests);
    buffer_release(&precedents->gaps);
}
