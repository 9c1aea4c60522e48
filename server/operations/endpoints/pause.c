#include "operations/endpoints/pause.h"
#include "base/clock.h"
#include "os/state_dir.h"
#include "store/query/changes.h"

enum {
    POLL_MS = 10,
    TIMEOUT_MS = 60000, /* well past a lease */
};

static bool may_have_receivers(const struct config *config)
{
    return !config_has_private_redis(config) || state_dir_is_served(config->state_dir);
}

int pause_hold(struct client *client, const char *endpoint, struct error *err)
{
    if (changes_set_paused(client, endpoint, true, err) < 0)
        return -1;
    int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;
    while (may_have_receivers(client_config(client))) {
        int unsettled = changes_count_unsettled(client, endpoint, err);
        if (unsettled <= 0)
            return unsettled;
        if (clock_steady_ms() > deadline_ms)
            return error_set(err, "%s is paused, but a receiver has not confirmed it", endpoint);
        clock_sleep_ms(POLL_MS);
    }
    return 0;
}

int pause_lift(struct client *client, const char *endpoint, struct error *err)
{
    return changes_set_paused(client, endpoint, false, err);
}
