#include "problems/survey.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/words.h"
#include "os/damage.h"
#include "problems/diagnosis.h"
#include "segment/segment.h"
#include "store/query/runners.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    STEP = 200, /* endpoints in one script, so that Redis can take deliveries in between */
    DAMAGE_TEXT_BYTES = 600,
};

static void add_damage(void *context, const struct damage *damage)
{
    struct problems *known = context;
    const char *endpoint = damage->endpoint ? damage->endpoint : "";
    const struct problem *earlier = problems_find(known, PROBLEM_DAMAGED, endpoint);
    if (!earlier)
        problems_add(known, PROBLEM_DAMAGED, endpoint,
                     memory_format("Stored data%s%s was lost or damaged. Run `alerts clear` once "
                                   "you have dealt with it.",
                                   *endpoint ? " of " : "", endpoint))
            ->is_local = true;
    if (!earlier || strlen(earlier->text) < DAMAGE_TEXT_BYTES)
        problems_add(
            known, PROBLEM_DAMAGED, endpoint,
            memory_format("%.16sZ: %s", clock_text(damage->noticed_ms).text, damage->text));
}

void survey_disk(struct facts *facts)
{
    struct disk_room room = segment_disk_room(facts->config->state_dir);
    facts->disk_free_bytes = room.free_bytes;
    facts->disk_bytes = room.total_bytes;
    damage_each(facts->config->state_dir, add_damage, &facts->known);
}

/* Marks */

static void add_mark(struct command *command, const char *endpoint, const char *name, char *value)
{
    command_add_joined(command, slice_of(endpoint), slice_of(name));
    command_add_text(command, value);
    free(value);
}

static char *time_text(int64_t ms)
{
    return memory_format("%" PRId64, ms);
}

int survey_note_recovery(struct client *client, const char *endpoint, struct error *err)
{
    struct command command = client_script(client, "survey_marks", "");
    add_mark(&command, endpoint, " recovered", time_text(clock_wall_ms()));
    return client_run(client, command, err);
}

static void take_mark(struct facts *facts, struct slice name, const char *value)
{
    char *rest;
    int64_t ms = strtoll(value, &rest, 10);
    const struct endpoint *endpoint =
        index_find(&facts->config->by_name, slice_take_until(&name, ' '));
    struct endpoint_facts *own = endpoint ? facts_of(facts, endpoint) : NULL;
    if (slice_is(name, "cleared"))
        facts->cleared_ms = MAX(facts->cleared_ms, ms);
    else if (own && slice_is(name, "recovered"))
        own->recovered_ms = ms;
    else if (own && slice_is(name, "expected"))
        own->expected_ms = ms;
    else if (own && slice_is(name, "refused") && ms > own->refusal.at_ms && *rest) {
        own->refusal = (struct refusal){.at_ms = ms, .was_off = *rest == '!'};
        snprintf(own->refusal.cause, sizeof own->refusal.cause, "%s", rest + 1);
    }
}

static int read_marks(struct client *client, struct facts *facts, struct error *err)
{
    struct command command = client_script(client, "survey_marks", "");
    if (facts->cleared_ms)
        add_mark(&command, "", " cleared", time_text(facts->cleared_ms));
    for (size_t i = 0; i < facts->endpoint_count; i++) {
        const struct refusal *refusal = &facts->endpoints[i].refusal;
        if (refusal->at_ms)
            add_mark(&command, facts->endpoints[i].name, " refused",
                     memory_format("%" PRId64 "%c%s", refusal->at_ms, refusal->was_off ? '!' : ' ',
                                   refusal->cause));
    }
    redisReply *reply = client_call(client, command, err);
    if (!reply)
        return -1;
    const redisReply *marks = reply->element[0], *names = reply->element[1];
    for (size_t i = 0; i + 1 < marks->elements; i += 2)
        take_mark(facts, reply_slice(marks->element[i]), marks->element[i + 1]->str);
    for (size_t i = 0; i < names->elements; i++)
        if (!config_endpoint(facts->config, names->element[i]->str))
            facts_add_endpoint(facts, names->element[i]->str);
    freeReplyObject(reply);
    return 0;
}

/* An endpoint that has never had a delivery is silent from when one was first expected. */
static int start_expecting(struct client *client, struct facts *facts, struct error *err)
{
    struct command marks = {0};
    for (size_t i = 0; i < facts->config->endpoint_count; i++)
        if (facts->endpoints[i].endpoint->expect_every_ms && !facts->endpoints[i].expected_ms)
            add_mark(&marks, facts->endpoints[i].name, " expected", time_text(facts->now_ms));
    if (!marks.count)
        return 0;
    struct command command = client_script(client, "survey_marks", "");
    command_add_all(&command, &marks);
    buffer_release(&marks.arguments);
    return client_run(client, command, err);
}

/* Queues */

static char *copy_error(const redisReply *text)
{
    return text->len ? memory_copy_text(text->str) : NULL;
}

static void take_queue(struct endpoint_facts *first, const redisReply *row)
{
    size_t at = 0;
    struct endpoint_facts *own = first + reply_number_at(row, at++);
    int64_t arrived_ms = reply_number_at(row, at++);
    own->arrived_ms = MAX(own->arrived_ms, arrived_ms);
    if (at == row->elements)
        return;
    own->dead = reply_number_at(row, at++);
    own->waiting = reply_number_at(row, at++);
    own->waiting_ms = reply_number_at(row, at++);
    own->succeeded_ms = reply_number_at(row, at++);
    own->paused_ms = reply_number_at(row, at++);
    own->retry_after_ms = reply_number_at(row, at++);
    own->dead_error = copy_error(row->element[at++]);
    own->waiting_error = copy_error(row->element[at++]);
}

struct wishes {
    const struct facts *facts;
    char *letters; /* one for each endpoint, as survey_queues.lua takes them */
};

static void want_arrival(void *context, struct endpoint_facts *taker)
{
    struct wishes *wishes = context;
    wishes->letters[taker - wishes->facts->endpoints] = 'a';
}

static int read_queues(struct client *client, struct facts *facts, struct error *err)
{
    struct wishes wishes = {facts, memory_zeroed(facts->endpoint_count + 1)};
    for (size_t i = 0; i < facts->config->endpoint_count; i++)
        if (facts->endpoints[i].refusal.at_ms || facts->endpoints[i].endpoint->expect_every_ms)
            facts_each_taker(facts, facts->endpoints[i].endpoint, want_arrival, &wishes);
    int result = 0;
    for (size_t first = 0; result == 0 && first < facts->endpoint_count;) {
        size_t count = MIN(STEP, facts->endpoint_count - first);
        struct command command = client_script(client, "survey_queues", "");
        command_add(&command, (struct slice){wishes.letters + first, count});
        for (size_t i = 0; i < count; i++)
            command_add_text(&command, facts->endpoints[first + i].name);
        redisReply *reply = client_call(client, command, err);
        const redisReply *rows = reply ? reply->element[1] : NULL;
        result = reply ? 0 : -1;
        for (size_t i = 0; rows && i < rows->elements; i++)
            take_queue(&facts->endpoints[first], rows->element[i]);
        first += reply ? (size_t)reply_number_at(reply, 0) : 0;
        freeReplyObject(reply);
    }
    free(wishes.letters);
    return result;
}

static int read_runners(struct client *client, struct facts *facts, struct error *err)
{
    struct index busy = {0};
    for (size_t i = 0; i < facts->endpoint_count; i++)
        if (facts->endpoints[i].waiting)
            index_put(&busy, facts->endpoints[i].name, &facts->endpoints[i]);
    char **served = busy.count ? runners_endpoints(client, err) : words_split("", " ");
    int result = served ? 0 : -1;
    for (char **name = served; name && *name; name++) {
        struct endpoint_facts *own = index_get(&busy, *name);
        if (own)
            own->is_served = true;
    }
    words_free(served);
    index_release(&busy);
    return result;
}

static int read_usage(struct client *client, struct facts *facts, struct error *err)
{
    struct usage *usage = &facts->usage;
    redisReply *info = client_call(client, command_of("INFO", "memory"), err);
    if (!info)
        return -1;
    usage_read_memory(usage, info);
    freeReplyObject(info);
    int64_t short_bytes = usage->limit_bytes / 100 * (MEMORY_SHORT_PERCENT - MARGIN_PERCENT);
    if (!usage->limit_bytes || (usage->used_bytes < short_bytes && !facts->spooled_bytes))
        return 0;
    struct command command = command_of("HGETALL");
    command_add_joined(&command, slice_of(facts->config->redis_prefix), slice_of(":accounts"));
    redisReply *fields = client_call(client, command, err);
    if (!fields)
        return -1;
    usage_read_accounts(usage, fields);
    freeReplyObject(fields);
    return 0;
}

void survey_store(struct client *client, struct facts *facts)
{
    struct error err;
    if (read_marks(client, facts, &err) < 0 || start_expecting(client, facts, &err) < 0 ||
        read_queues(client, facts, &err) < 0 || read_runners(client, facts, &err) < 0 ||
        read_usage(client, facts, &err) < 0)
        facts->unread = err;
}
