#include "store/maintenance/presence.h"
#include "base/memory.h"

enum {
    RENEWAL_MS = 5000,
    LIFE_MS = 3 * RENEWAL_MS,
};

struct presence {
    struct link *link;
    const char *identity;
    bool runs_hooks;
    struct timer *renewal;
};

/* Beside a private Redis, the lock of state_dir shows that we live, so nothing is renewed. */
void presence_announce(struct presence *presence)
{
    const struct config *config = link_config(presence->link);
    struct connection *connection = link_connection(presence->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct buffer names = {0};
    for (size_t i = 0; presence->runs_hooks && i < config->endpoint_count; i++)
        if (endpoint_has_hook(&config->endpoints[i]))
            buffer_format(&names, "%s ", config->endpoints[i].name);
    bool lapses = presence->runs_hooks && !config_has_private_redis(config);
    struct command command = command_script("presence", config->redis_prefix, slice_of(""));
    command_add_text(&command, presence->identity);
    command_add(&command, buffer_slice(&names));
    command_add_number(&command, lapses ? LIFE_MS : 0);
    connection_send(connection, &command, NULL, NULL);
    buffer_release(&names);
    if (lapses)
        timer_start(presence->renewal, RENEWAL_MS);
}

void presence_set(struct presence *presence, bool runs_hooks)
{
    presence->runs_hooks = runs_hooks;
    presence_announce(presence);
}

static void renew(void *context)
{
    presence_announce(context);
}

struct presence *presence_new(struct event_base *loop, struct link *link, const char *identity)
{
    struct presence *presence = memory_zeroed(sizeof *presence);
    *presence = (struct presence){
        .link = link, .identity = identity, .renewal = timer_new(loop, renew, presence)};
    return presence;
}

void presence_free(struct presence *presence)
{
    timer_free(presence->renewal);
    free(presence);
}
