#include "operations/events/follow.h"
#include "base/sort.h"
#include <stdlib.h>

enum {
    UNFINISHED = 1 << STATE_PENDING | 1 << STATE_RUNNING | 1 << STATE_RETRYING
};

void follow_release(struct follow *follow)
{
    buffer_release(&follow->fitted);
    buffer_release(&follow->fitting);
}

static enum walk_step note_position(void *position, const struct stored_event *event,
                                    struct error *err)
{
    (void)err;
    *(int64_t *)position = event->position;
    return WALK_ON;
}

/* Returns the position up to which no event can begin to match the filter any more. */
static int64_t settled_position(const struct listing *listing, struct client *client, int64_t last,
                                struct error *err)
{
    struct listing oldest = {.endpoints = listing->endpoints,
                             .omissions = listing->omissions,
                             .parts = EVENT_DAMAGED,
                             .states = UNFINISHED,
                             .before = last + 1,
                             .oldest_first = true,
                             .limit = 1};
    int64_t position = last + 1, next;
    if (listing->states && listing_run(client, &oldest, note_position, &position, &next, err) < 0)
        return -1;
    return position - 1;
}

static int begin(struct follow *follow, struct client *client, int64_t last, int64_t settled,
                 struct error *err)
{
    int64_t oldest_shown = 0, next = 0;
    if (follow->listing->limit &&
        listing_run(client, follow->listing, note_position, &oldest_shown, &next, err) < 0)
        return -1;
    follow->quiet_through = !follow->listing->limit ? last : next ? oldest_shown - 1 : 0;
    follow->after = settled < follow->quiet_through ? settled : follow->quiet_through;
    follow->has_begun = true;
    return 0;
}

static enum walk_step visit_if_new(void *context, const struct stored_event *event,
                                   struct error *err)
{
    struct follow *follow = context;
    size_t each = sizeof event->position;
    bool is_old =
        event->position <= follow->quiet_through ||
        (follow->fitted.bytes && bsearch(&event->position, follow->fitted.data,
                                         follow->fitted.bytes / each, each, sort_by_number));
    buffer_add(&follow->fitting, &event->position, each);
    return is_old ? WALK_ON : follow->visit(follow->context, event, err);
}

/* After a poll that broke off, what it saw is added to what the one before had seen. */
static void remember_fitting(struct follow *follow, bool is_complete)
{
    if (is_complete)
        buffer_clear(&follow->fitted);
    buffer_add_slice(&follow->fitted, buffer_slice(&follow->fitting));
    buffer_clear(&follow->fitting);
    if (!is_complete && follow->fitted.bytes)
        qsort(follow->fitted.data, follow->fitted.bytes / sizeof(int64_t), sizeof(int64_t),
              sort_by_number);
}

int follow_poll(struct follow *follow, struct client *client, event_visit_fn *visit, void *context,
                struct error *err)
{
    int64_t last = events_last_position(client, err);
    int64_t settled = last < 0 ? -1 : settled_position(follow->listing, client, last, err);
    if (settled < 0 || (!follow->has_begun && begin(follow, client, last, settled, err) < 0))
        return -1;

    struct listing listing = *follow->listing;
    listing.after = follow->after;
    listing.before = last + 1;
    listing.oldest_first = true;
    listing.limit = 0;
    follow->visit = visit;
    follow->context = context;
    int64_t next;
    int result = listing_run(client, &listing, visit_if_new, follow, &next, err);
    remember_fitting(follow, result == 0);
    if (result == 0) {
        follow->after = settled;
        follow->quiet_through = 0;
    }
    return result;
}
