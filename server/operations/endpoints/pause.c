#include "operations/endpoints/pause.h"
#include "base/clock.h"
#include "os/state_dir.h"
#include "store/query/changes.h"

enum {
    POLL_MS = 10,
    TIMEOUT_MS = 60000, /* well past a lease */
};

int pause_set(struct client *client, const char *endpoint, bool paused, struct error *err)
{
    if (changes_set_paused(client, endpoint, paused, err) < 0)
        return -1;
    int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;
    const struct config *config = client_config(client);
    /* With a private Redis that nobody serves, there is no receiver to wait for. */
    while (paused &&
           (!config_has_private_redis(config) || state_dir_is_served(config->state_dir))) {
        int unsettled = changes_count_unsettled(client, endpoint, err);
        if (unsettled <= 0)
            return unsettled;
        if (clock_steady_ms() > deadline_ms)
            return error_set(err, "%s is paused, but a receiver has not confirmed it", endpoint);
        clock_sleep_ms(POLL_MS);
    }
    return 0;
}
