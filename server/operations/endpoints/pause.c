#include "operations/endpoints/pause.h"
#include "base/clock.h"
#include "os/state_dir.h"
#include "store/query/changes.h"

enum {
    POLL_MS = 10,
    TIMEOUT_MS = 60000, /* well past a lease */
};

static int wait_until_settled(struct client *client, const char *endpoint, struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;
    const struct config *config = client_config(client);
    /* With a private Redis that nobody serves, there is no receiver to wait for. */
    while (!config_has_private_redis(config) || state_dir_is_served(config->state_dir)) {
        int unsettled = changes_count_unsettled(client, endpoint, err);
        if (unsettled <= 0)
            return unsettled;
        if (clock_steady_ms() > deadline_ms)
            return error_set(err, "%s is paused, but a receiver has not confirmed it", endpoint);
        clock_sleep_ms(POLL_MS);
    }
    return 0;
}

/* All are paused before any is waited for, since one wait may last as long as a lease. */
int pause_set_each(struct client *client, char *const *endpoints, bool paused,
                   struct omissions *omissions, struct error *err)
{
    for (char *const *name = endpoints; *name; name++)
        if (changes_set_paused(client, *name, paused, err) < 0 &&
            omissions_add_endpoint(omissions, client, *name, err) < 0)
            return -1;
    for (char *const *name = endpoints; paused && *name; name++)
        if (wait_until_settled(client, *name, err) < 0 &&
            omissions_add_endpoint(omissions, client, *name, err) < 0)
            return -1;
    return 0;
}

int pause_set(struct client *client, const char *endpoint, bool paused, struct error *err)
{
    return pause_set_each(client, (char *[]){(char *)endpoint, NULL}, paused, NULL, err);
}
