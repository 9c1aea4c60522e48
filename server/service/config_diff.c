#include "service/config_diff.h"
#include "base/memory.h"
#include "base/words.h"

enum {
    MOST_NAMED = 12 /* of the endpoints that are added, and of those that are removed */
};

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

static bool has_secrets_of(const struct verifier *a, const struct verifier *b)
{
    for (size_t i = 0; i < b->secret_count; i++) {
        size_t j = 0;
        while (j < a->secret_count &&
               !slice_equal(secret_text(a->secrets[j]), secret_text(b->secrets[i])))
            j++;
        if (j == a->secret_count)
            return false;
    }
    return true;
}

static bool same_secrets(const struct endpoint *a, const struct endpoint *b)
{
    return has_secrets_of(&a->verifier, &b->verifier) && has_secrets_of(&b->verifier, &a->verifier);
}

/* After a rotation that missed one endpoint of a path, the others would still answer 200. */
static void describe_parted_secrets(const struct config *running, const struct config *fresh,
                                    const struct endpoint *before, struct buffer *out)
{
    const struct endpoint *now = config_endpoint(fresh, before->name);
    if (!now || now->from || before->from || !endpoint_is_on(before))
        return;
    for (const struct endpoint *twin = index_get(&running->by_path, before->path); twin != before;
         twin = twin->next_on_path) {
        const struct endpoint *other = config_endpoint(fresh, twin->name);
        if (!endpoint_shares_path(now, other) || !endpoint_shares_path(before, twin) ||
            !same_secrets(before, twin))
            continue;
        if (!same_secrets(now, other))
            buffer_format(out,
                          "warning: endpoints %s and %s share the path %s, but no longer have the "
                          "same secrets, so one may miss deliveries; `from` lets them share one\n",
                          other->name, now->name, now->path);
        return;
    }
}

void config_diff_describe(const struct config *running, const struct config *fresh,
                          struct buffer *out)
{
    char **shortened = NULL;
    size_t added = 0, removed = 0;
    for (size_t i = 0; i < fresh->endpoint_count; i++) {
        const struct endpoint *now = &fresh->endpoints[i];
        const struct endpoint *before = config_endpoint(running, now->name);
        if (!before && endpoint_is_on(now) && ++added > MOST_NAMED)
            continue;
        if (!before)
            buffer_format(out, "endpoint %s was added%s\n", now->name,
                          endpoint_is_on(now) ? "" : ", but is off: it has no secret");
        else if (endpoint_is_on(before) != endpoint_is_on(now))
            buffer_format(out, "endpoint %s is now %s\n", now->name,
                          endpoint_is_on(now) ? "on" : "off: it has no secret");
        if (before && now->dedup_ttl_ms < before->dedup_ttl_ms)
            words_add(&shortened, memory_copy_text(now->name));
    }
    if (added > MOST_NAMED)
        buffer_format(out, "and %zu more added\n", added - MOST_NAMED);
    if (shortened)
        buffer_format(out,
                      "a shorter dedup_ttl applies only to new ids; for those that are held, run: "
                      "webhook-receiver ids trim %s --yes\n",
                      shortened[1] ? "'*'" : shortened[0]);
    words_free(shortened);
    for (size_t i = 0; i < running->endpoint_count; i++)
        describe_parted_secrets(running, fresh, &running->endpoints[i], out);
    for (size_t i = 0; i < running->endpoint_count; i++)
        if (!config_endpoint(fresh, running->endpoints[i].name) && ++removed <= MOST_NAMED)
            buffer_format(out, "endpoint %s was removed; its events are kept\n",
                          running->endpoints[i].name);
    if (removed > MOST_NAMED)
        buffer_format(out, "and %zu more removed\n", removed - MOST_NAMED);
}
