#include "operations/events/listing.h"
#include "base/clock.h"
#include "operations/common/json.h"
#include "operations/search/search.h"
#include <fnmatch.h>

struct lister {
    const struct listing *listing;
    event_visit_fn *visit;
    void *context;
    struct search *search;
    struct buffer type;
    int64_t deadline_ms;
    int64_t listed;
    int64_t reached; /* the position of the last event dealt with */
    bool has_more;
};

static int explain_states(struct slice typed, struct error *err)
{
    error_set(err, "there is no state \"%.*s\"; there are", (int)typed.bytes, typed.data);
    for (enum state state = 0; state < STATES; state++)
        error_set(err, "%s%s %s", err->message, state ? "," : "", state_names[state]);
    return -1;
}

int listing_parse_states(const char *list, unsigned *states, struct error *err)
{
    struct slice rest = slice_of(list);
    do {
        struct slice name = slice_trim(slice_take_until(&rest, ','));
        enum state state;
        if (!state_parse(name, &state))
            return explain_states(name, err);
        *states |= 1U << state;
    } while (rest.bytes);
    return 0;
}

static bool fits_type(struct lister *lister, struct slice type)
{
    buffer_clear(&lister->type);
    buffer_add_slice(&lister->type, type);
    return fnmatch(lister->listing->type, lister->type.data, FNM_CASEFOLD) == 0;
}

static bool fits(struct lister *lister, const struct stored_event *event)
{
    return (!lister->listing->type || fits_type(lister, event->record.type)) &&
           (!lister->search || search_finds_in_event(lister->search, event) ||
            search_finds_in_attempt_log(lister->search, event->attempt_log));
}

static bool is_past_deadline(const struct lister *lister)
{
    return lister->listing->timeout_ms && clock_steady_ms() > lister->deadline_ms;
}

/* Past the deadline it keeps all, so that the listing ends at the next event. */
static bool may_fit(void *lister, const struct stored_event *event)
{
    const struct period period = ((struct lister *)lister)->listing->period;
    return is_past_deadline(lister) ||
           (period_includes(period, event->record.received_ms) && fits(lister, event));
}

static void note_passed(void *context, int64_t count, int64_t position)
{
    struct lister *lister = context;
    progress_add(lister->listing->progress, count);
    lister->reached = position;
}

static enum walk_step consider(void *context, const struct stored_event *event, struct error *err)
{
    struct lister *lister = context;
    const struct listing *listing = lister->listing;
    bool is_late = lister->reached && is_past_deadline(lister);
    bool is_in_period = period_includes(listing->period, event->record.received_ms);
    bool is_wanted = !is_late && is_in_period &&
                     (!event->damage || listing->parts & EVENT_DAMAGED) && fits(lister, event);
    lister->has_more = is_late || (is_wanted && listing->limit && lister->listed == listing->limit);
    if (lister->has_more)
        return WALK_STOP;

    /* Nobody can tell whether a damaged event would have passed the other filters. */
    if (event->damage && is_in_period) {
        *err = events_explain_damage(event);
        if (omissions_add(listing->omissions, err) < 0)
            return WALK_FAIL;
    }
    progress_add(listing->progress, 1);
    lister->reached = event->position;
    lister->listed += is_wanted;
    return is_wanted ? lister->visit(lister->context, event, err) : WALK_ON;
}

int listing_run(struct client *client, const struct listing *listing, event_visit_fn *visit,
                void *context, int64_t *next, struct error *err)
{
    int64_t earliest = events_position_before(listing->period.since_ms);
    struct walk walk = {
        .patterns = listing->endpoints,
        .states = listing->states,
        .after = listing->after > earliest ? listing->after : earliest,
        .before = listing->before,
        .oldest_first = listing->oldest_first,
        .parts =
            listing->parts | EVENT_DAMAGED | (listing->search ? EVENT_BODY | EVENT_ATTEMPT_LOG : 0),
        .omissions = listing->omissions,
        .keeps = listing->search ? may_fit : NULL,
        .passed = note_passed,
    };
    struct lister lister = {
        .listing = listing,
        .visit = visit,
        .context = context,
        .search = listing->search ? search_new(listing->search, client_config(client)) : NULL,
        .deadline_ms = clock_steady_ms() + listing->timeout_ms,
    };
    progress_begin(listing->progress, "searching", 0);
    int result = events_walk(client, &walk, consider, &lister, err);
    *next = lister.has_more ? lister.reached : 0;
    search_free(lister.search);
    buffer_release(&lister.type);
    return result;
}

cJSON *listing_event_json(const struct stored_event *event)
{
    const struct record *record = &event->record;
    cJSON *json = cJSON_CreateObject();
    text_add_member(json, "endpoint", record->endpoint);
    text_add_member(json, "id", record->id);
    text_add_member(json, "type", record->type);
    cJSON_AddStringToObject(json, "state", state_names[event->state]);
    json_add_number(json, "attempts", event->attempts);
    json_add_time(json, "received_at", record->received_ms);
    text_add_member(json, "sender", record->sender);
    text_add_member(json, "content_type", record->content_type);
    json_add_digits(json, "token", event->token);
    json_add_digits(json, "position", event->position);
    if (event->state == STATE_RETRYING)
        json_add_time(json, "next_attempt_at", event->due_ms);
    if (event->damage)
        cJSON_AddTrueToObject(json, "damaged");
    attempts_add_last_error_member(json, event);
    return json;
}
