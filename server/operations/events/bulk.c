#include "operations/events/bulk.h"
#include "base/memory.h"
#include "base/sort.h"
#include "operations/common/progress.h"
#include "store/query/counts.h"
#include "store/query/events.h"
#include <sys/param.h>

static void begin(struct progress *progress, enum change change, int64_t total)
{
    progress_begin(progress, change == CHANGE_REPLAY ? "replaying" : "deleting", total);
}

/* Replayed where no hook will ever run them, events would wait for good. */
static int check_hook(struct client *client, enum change change, const char *name,
                      struct error *err)
{
    const struct endpoint *endpoint = config_endpoint(client_config(client), name);
    if (change != CHANGE_REPLAY || !endpoint || endpoint_has_hook(endpoint))
        return 0;
    return error_set(err,
                     "%s has no hook; replay its events with --to, as in `events replay %s --state "
                     "ignored --to %s`",
                     name, name, endpoint->first_destination->name);
}

int bulk_change_states(struct client *client, enum change change, const char *endpoint,
                       unsigned states, int64_t *changed, struct progress *progress,
                       struct error *err)
{
    if (states & 1U << STATE_RUNNING)
        return error_set(err, "running events cannot be replayed or deleted");
    struct counts counts;
    int64_t last = events_last_position(client, err), total = 0;
    if (last < 0 || counts_read(client, endpoint, &counts, err) < 0)
        return -1;
    for (enum state state = 0; state < STATES; state++)
        total += states & 1U << state ? counts.counts[state] : 0;
    if (total > 0 && check_hook(client, change, endpoint, err) < 0)
        return -1;

    begin(progress, change, total);
    for (int64_t after = 0; after < last;) {
        int count = changes_apply_next(client, change, endpoint, states, &after, last, err);
        if (count < 0)
            return omissions_add_endpoint(NULL, client, endpoint, err);
        *changed += count;
        progress_add(progress, count);
    }
    return 0;
}

static int change_distinct(struct client *client, enum change change, const char *endpoint,
                           const int64_t *tokens, size_t count, enum change_outcome *outcomes,
                           int64_t *changed, struct progress *progress, struct error *err)
{
    /* They are sorted, and 0 stands for an event that is not there. */
    if (count > 0 && tokens[count - 1] && check_hook(client, change, endpoint, err) < 0)
        return -1;
    begin(progress, change, (int64_t)count);
    for (size_t at = 0; at < count; at += CHANGES_AT_ONCE) {
        size_t step = MIN(count - at, CHANGES_AT_ONCE);
        if (changes_apply_each(client, change, endpoint, tokens + at, NULL, step, outcomes + at,
                               err) < 0)
            return omissions_add_endpoint(NULL, client, endpoint, err);
        for (size_t i = at; i < at + step; i++)
            *changed += outcomes[i] == OUTCOME_CHANGED;
        progress_add(progress, (int64_t)step);
    }
    return 0;
}

int bulk_change_tokens(struct client *client, enum change change, const char *endpoint,
                       const int64_t *tokens, size_t count, enum change_outcome *outcomes,
                       int64_t *changed, struct progress *progress, struct error *err)
{
    int64_t *distinct = memory_resize(NULL, count + 1, sizeof *distinct);
    enum change_outcome *results = memory_resize(NULL, count + 1, sizeof *results);
    memcpy(distinct, tokens, count * sizeof *distinct);
    qsort(distinct, count, sizeof *distinct, sort_by_number);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || distinct[i] != distinct[kept - 1])
            distinct[kept++] = distinct[i];

    int result =
        change_distinct(client, change, endpoint, distinct, kept, results, changed, progress, err);
    for (size_t i = 0; i < count && result == 0; i++) {
        const int64_t *found =
            bsearch(&tokens[i], distinct, kept, sizeof *distinct, sort_by_number);
        outcomes[i] = results[found - distinct];
    }
    free(results);
    free(distinct);
    return result;
}

int bulk_change_versions(struct client *client, enum change change, const char *endpoint,
                         const int64_t *tokens, const int64_t *versions, size_t count,
                         int64_t counts[CHANGE_OUTCOMES], struct error *err)
{
    enum change_outcome outcomes[CHANGES_AT_ONCE];
    for (size_t at = 0; at < count; at += CHANGES_AT_ONCE) {
        size_t step = MIN(count - at, CHANGES_AT_ONCE);
        if (changes_apply_each(client, change, endpoint, tokens + at, versions + at, step, outcomes,
                               err) < 0)
            return omissions_add_endpoint(NULL, client, endpoint, err);
        for (size_t i = 0; i < step; i++)
            counts[outcomes[i]]++;
    }
    return 0;
}
