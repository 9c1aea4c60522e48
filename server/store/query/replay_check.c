#include "store/query/replay_check.h"
#include "spool/spool_files.h"
#include "store/query/events.h"
#include "store/query/ids.h"
#include <stdlib.h>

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
    struct replay_check *check = context;
    if (slice_is(record->endpoint, check->endpoint->name)) {
        struct digest digests[] = {record->guard, identity_digest(record->body)};
        buffer_add(&check->digests, digests, sizeof digests);
    }
    return 0;
}

static enum walk_step add_event(void *context, const struct stored_event *event, struct error *err)
{
    (void)err;
    if (!event->damage) /* A damaged one never runs, so a copy of it may. */
        add_record(context, &event->record);
    return WALK_ON;
}

/* The spool comes first, since events move from there to Redis. */
static int read_digests(struct replay_check *check, struct error *err)
{
    struct walk walk = {.endpoint = check->endpoint->name, .parts = EVENT_BODY | EVENT_DAMAGED};
    const char *state_dir = client_config(check->client)->state_dir;
    buffer_reserve(&check->digests, 0);
    if (spool_files_each(state_dir, add_record, check, err) < 0 ||
        events_walk(check->client, &walk, add_event, check, err) < 0)
        return -1;
    qsort(check->digests.data, check->digests.bytes / sizeof(struct digest), sizeof(struct digest),
          by_digest);
    check->has_digests = true;
    return 0;
}

static bool has_digest(const struct replay_check *check, struct digest digest)
{
    return bsearch(&digest, check->digests.data, check->digests.bytes / sizeof digest,
                   sizeof digest, by_digest);
}

int replay_check_finds(struct replay_check *check, const struct record *record, bool by_body,
                       struct error *err)
{
    if (!check->has_digests && read_digests(check, err) < 0)
        return -1;
    return has_digest(check, record->guard) ||
           (by_body && has_digest(check, identity_digest(record->body)));
}

static int add_gap(void *context, const struct remembered *id, struct error *err)
{
    (void)err;
    struct replay_check *check = context;
    int64_t arrived_ms = id->expires_ms - check->endpoint->dedup_ttl_ms;
    buffer_add(&check->gaps, &arrived_ms, sizeof arrived_ms);
    return 0;
}

static int read_gaps(struct replay_check *check, struct error *err)
{
    buffer_reserve(&check->gaps, 0);
    if (ids_each_orphan(check->client, check->endpoint->name, add_gap, check, err) < 0)
        return -1;
    qsort(check->gaps.data, check->gaps.bytes / sizeof(int64_t), sizeof(int64_t), by_time);
    check->has_gaps = true;
    return 0;
}

static int within_range(const void *range, const void *time)
{
    const int64_t *bounds = range, ms = *(const int64_t *)time;
    return (ms < bounds[0]) - (ms > bounds[1]);
}

int replay_check_has_gap(struct replay_check *check, int64_t from_ms, int64_t to_ms,
                         struct error *err)
{
    if (!check->has_gaps && read_gaps(check, err) < 0)
        return -1;
    return bsearch((int64_t[]){from_ms, to_ms}, check->gaps.data,
                   check->gaps.bytes / sizeof(int64_t), sizeof(int64_t), within_range) != NULL;
}

void replay_check_release(struct replay_check *check)
{
    buffer_release(&check->digests);
    buffer_release(&check->gaps);
}
