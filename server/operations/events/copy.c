#include "operations/events/copy.h"
#include "base/memory.h"
#include "base/sort.h"
#include "routing/choice.h"

struct copier {
    struct copying *copying;
    struct placement *placement;
};

static enum walk_step copy_event(void *context, const struct stored_event *event, struct error *err)
{
    struct copier *copier = context;
    struct record copy;
    struct digest key;
    progress_add(copier->copying->progress, 1);
    if (choice_takes_stored(copier->copying->to, &event->record, &copy, &key))
        return placement_add(copier->placement, &copy, err) < 0 ? WALK_FAIL : WALK_ON;
    copier->copying->not_taken++;
    return WALK_ON;
}

static struct walk walk_for(const struct copying *copying)
{
    progress_begin(copying->progress, "copying", 0);
    return (struct walk){
        .oldest_first = true, .parts = EVENT_BODY, .omissions = copying->omissions};
}

int copy_states(struct client *client, struct copying *copying, char *const *endpoints,
                unsigned states, struct error *err)
{
    struct copier copier = {copying, placement_new(client, &copying->placed)};
    struct walk walk = walk_for(copying);
    walk.patterns = endpoints;
    walk.states = states;
    return placement_finish(copier.placement, events_walk(client, &walk, copy_event, &copier, err),
                            err);
}

int copy_tokens(struct client *client, struct copying *copying, const char *endpoint,
                const int64_t *tokens, size_t count, int64_t *positions, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if ((positions[i] = tokens[i] ? events_position_of(client, endpoint, tokens[i], err) : 0) <
            0)
            return -1;
    int64_t *sorted = memory_resize(NULL, count + 1, sizeof *sorted);
    memcpy(sorted, positions, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, sort_by_number);

    struct copier copier = {copying, placement_new(client, &copying->placed)};
    struct walk walk = walk_for(copying);
    walk.endpoint = endpoint;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        walk.after = sorted[i] - 1;
        walk.before = sorted[i] + 1;
        if (sorted[i] && (i == 0 || sorted[i] != sorted[i - 1]))
            result = events_walk(client, &walk, copy_event, &copier, err);
    }
    free(sorted);
    return placement_finish(copier.placement, result, err);
}
