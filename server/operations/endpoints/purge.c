#include "operations/endpoints/purge.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/words.h"
#include "operations/endpoints/spooled.h"
#include "os/damage.h"
#include "os/state_dir.h"
#include "rejected/rejection_files.h"
#include "segment/segment.h"
#include "spool/spool_files.h"
#include "store/query/changes.h"
#include "store/query/counts.h"
#include "store/query/runners.h"
#include <errno.h>
#include <unistd.h>

enum {
    POLL_MS = 20,
    RELOAD_MS = 1000, /* for a reload that has just returned to reach Redis */
    DRAIN_MS = 60000,
};

/* Returns 1 if a receiver has the endpoint, and says which in err. Of the receivers on other
 * machines, we know only which hooks they run. */
static int is_in_use(struct client *client, const char *endpoint, struct error *err)
{
    bool is_served = state_dir_is_served(client_config(client)->state_dir);
    int result = is_served ? counts_is_in_use(client, endpoint, err) : 0;
    if (result > 0)
        error_set(err, "the running receiver still has %s; reload it first", endpoint);
    if (result != 0)
        return result;
    char **running = runners_endpoints(client, err);
    result = running ? *running && words_choose(running, endpoint) : -1;
    if (result > 0)
        error_set(err, "a receiver on this Redis still has %s; reload it first", endpoint);
    words_free(running);
    return result;
}

/* A receiver that has not been reloaded still acknowledges the endpoint's deliveries. */
static int check_is_removed(struct client *client, const char *endpoint, struct error *err)
{
    if (config_endpoint(client_config(client), endpoint))
        return error_set(err, "%s is still configured; remove it and reload first", endpoint);
    int64_t deadline_ms = clock_steady_ms() + RELOAD_MS;
    int result;
    while ((result = is_in_use(client, endpoint, err)) > 0 && clock_steady_ms() < deadline_ms)
        clock_sleep_ms(POLL_MS);
    return result == 0 ? 0 : -1;
}

static int count_rejection(void *leftovers, const struct rejection *rejection)
{
    (void)rejection;
    ((struct leftovers *)leftovers)->rejections++;
    return 0;
}

int purge_count(struct client *client, const char *endpoint, struct leftovers *leftovers,
                struct error *err)
{
    const struct config *config = client_config(client);
    struct counts counts;
    if (check_is_removed(client, endpoint, err) < 0 ||
        counts_read(client, endpoint, &counts, err) < 0)
        return -1;
    *leftovers = (struct leftovers){0};
    for (enum state state = 0; state < STATES; state++) {
        bool is_over = state == STATE_DONE || state == STATE_IGNORED || state == STATE_SKIPPED;
        leftovers->events += counts.counts[state];
        leftovers->unfinished += is_over ? 0 : counts.counts[state];
    }
    struct spooled spooled;
    int result = spooled_read(config, SPOOLED_COUNT, &spooled, err);
    leftovers->spooled = spooled_part_of(&spooled, endpoint).events;
    spooled_release(&spooled);
    return result < 0
               ? -1
               : rejection_files_each(config->state_dir, endpoint, count_rejection, leftovers, err);
}

static bool is_purged(void *endpoints, const struct record *record)
{
    for (char *const *endpoint = endpoints; *endpoint; endpoint++)
        if (slice_is(record->endpoint, *endpoint))
            return true;
    return false;
}

/* Returns how many segments have that label, or any if it is NULL; or else -1. */
static int count_segments(const char *folder, const char *label, bool deletes, struct error *err)
{
    struct segment_list list;
    int count = segment_list(folder, &list, err);
    for (size_t i = 0; i < list.count; i++) {
        bool is_labelled = !label || strcmp(list.segments[i].label, label) == 0;
        if (is_labelled && deletes)
            segment_delete(folder, &list.segments[i]);
        count += is_labelled;
    }
    free(list.segments);
    return count;
}

/* A running receiver would report a segment that vanished as a loss, so it is left to drain what
 * erasure has left of the records. That writes their ids to Redis again. */
static int purge_store(struct client *client, const char *endpoint, struct error *err)
{
    const char *state_dir = client_config(client)->state_dir;
    char *folder = spool_folder(state_dir);
    int64_t deadline_ms = clock_steady_ms() + DRAIN_MS;
    int left;
    do {
        left = count_segments(folder, endpoint, !state_dir_is_served(state_dir), err);
        if (left < 0 || changes_purge(client, endpoint, err) < 0)
            left = -1;
        else if (left && clock_steady_ms() > deadline_ms)
            left = error_set(err,
                             "the spooled events of %s are erased, but the receiver still "
                             "holds their files; run this again later",
                             endpoint);
        else if (left)
            clock_sleep_ms(POLL_MS);
    } while (left > 0);
    free(folder);
    return left;
}

static bool is_any(void *context, struct slice content)
{
    (void)context, (void)content;
    return true;
}

/* They are erased first, because a receiver may still have one of the files open. */
static int purge_rejections(const char *state_dir, const char *endpoint, struct error *err)
{
    char *folder = rejection_folder(state_dir, endpoint);
    int result =
        segment_erase(folder, is_any, NULL, err) < 0 ? -1 : count_segments(folder, NULL, true, err);
    if (result >= 0 && rmdir(folder) < 0 && errno != ENOENT)
        result = error_errno(err, "cannot remove %s", folder);
    free(folder);
    return result < 0 ? -1 : 0;
}

int purge_run(struct client *client, char *const *endpoints, struct error *err)
{
    const char *state_dir = client_config(client)->state_dir;
    if (spool_files_erase(state_dir, is_purged, (void *)endpoints, err) < 0)
        return -1;
    for (char *const *endpoint = endpoints; *endpoint; endpoint++) {
        char *results = memory_format("%s/results/%s.slots", state_dir, *endpoint);
        unlink(results);
        free(results);
        if (purge_rejections(state_dir, *endpoint, err) < 0 ||
            purge_store(client, *endpoint, err) < 0 || damage_forget(state_dir, *endpoint, err) < 0)
            return -1;
    }
    return 0;
}
