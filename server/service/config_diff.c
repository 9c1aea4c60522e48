#include "service/config_diff.h"
#include "base/memory.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_address(const struct address *a, const struct address *b)
{
    return same_text(a->unix_path, b->unix_path) && same_text(a->host, b->host) &&
           same_text(a->port, b->port);
}

/* Credentials may change: the next connection uses them. So may the list of sentinels. */
static bool same_redis(const struct redis_location *a, const struct redis_location *b)
{
    if (a->database != b->database || !same_text(a->sentinel_master, b->sentinel_master))
        return false;
    return a->sentinel_master || (a->address_count == b->address_count &&
                                  (!a->address_count || same_address(a->addresses, b->addresses)));
}

bool config_diff_can_apply(const struct config *running, const struct config *fresh,
                           struct buffer *out)
{
    const struct {
        const char *name;
        bool is_same;
    } fixed[] = {
        {"listen", same_address(&running->listen, &fresh->listen)},
        {"admin_listen", same_address(&running->admin_listen, &fresh->admin_listen)},
        {"state_dir", same_text(running->state_dir, fresh->state_dir)},
        {"redis", same_redis(&running->redis, &fresh->redis)},
        {"redis_prefix", same_text(running->redis_prefix, fresh->redis_prefix)},
        {"durability", running->durability == fresh->durability},
    };
    bool can_apply = true;
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (!fixed[i].is_same)
            buffer_format(out, "%s: a change to %s needs a restart\n", fresh->file, fixed[i].name);
        can_apply &= fixed[i].is_same;
    }
    return can_apply;
}

void config_diff_describe(const struct config *running, const struct config *fresh,
                          struct buffer *out)
{
    for (size_t i = 0; i < fresh->endpoint_count; i++) {
        const struct endpoint *now = &fresh->endpoints[i];
        const struct endpoint *before = config_endpoint(running, now->name);
        if (!before)
            buffer_format(out, "endpoint %s was added%s\n", now->name,
                          endpoint_is_on(now) ? "" : ", but is off: it has no secret");
        else if (endpoint_is_on(before) != endpoint_is_on(now))
            buffer_format(out, "endpoint %s is now %s\n", now->name,
                          endpoint_is_on(now) ? "on" : "off: it has no secret");
    }
    for (size_t i = 0; i < running->endpoint_count; i++)
        if (!config_endpoint(fresh, running->endpoints[i].name))
            buffer_format(out, "endpoint %s was removed; its events are kept\n",
                          running->endpoints[i].name);
}
