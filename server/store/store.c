/* Opens the store's parts, connects them to each other, and closes them. */
#include "store/store.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "os/pool.h"
#include "os/state_dir.h"
#include "store/maintenance/maintenance.h"
#include "store/maintenance/presence.h"
#include "store/store_parts.h"
#include <inttypes.h>

enum {
    START_TIMEOUT_MS = 5000
};

struct store {
    struct store_parts parts;
    struct spool *spool;
    struct group_commit *commit;
    struct maintenance *maintenance;
    struct presence *presence;
    char *identity;
};

static void on_link_up(void *context)
{
    struct store *store = context;
    maintenance_apply(store->maintenance);
    presence_announce(store->presence);
    watch_link_up(store->parts.watch);
    shares_refresh(store->parts.shares);
}

static void on_shares_refreshed(void *context)
{
    group_commit_note_shares(((struct store *)context)->commit);
}

struct store *store_open(struct event_base *loop, const struct config *config, bool *misconfigured,
                         struct error *err)
{
    struct store *store = memory_zeroed(sizeof *store);
    struct store_parts *parts = &store->parts;
    store->spool = spool_open(loop, config->state_dir, config->spool_bytes, err);
    if (store->spool)
        parts->link =
            link_open(loop, config, START_TIMEOUT_MS, on_link_up, store, misconfigured, err);
    if (!parts->link) {
        spool_close(store->spool);
        free(store);
        return NULL;
    }

    store->identity = state_dir_identity(config->state_dir);
    parts->holder = memory_format("%s:%08" PRIx32, store->identity, (uint32_t)random_bits());
    parts->loop = loop;
    parts->pool = pool_new(loop, 1);
    parts->syncs = clock_wall_ms() * 1000;
    parts->watch = watch_new(loop, parts->link);
    parts->shares = shares_new(loop, parts->link, on_shares_refreshed, store);
    store->commit = group_commit_new(loop, parts->link, parts->watch, store->spool, parts->shares);
    store->maintenance = maintenance_new(loop, parts->link);
    store->presence = presence_new(loop, parts->link, store->identity);
    return store;
}

void store_reconfigure(struct store *store, const struct config *config)
{
    link_reconfigure(store->parts.link, config);
    spool_set_cap(store->spool, config->spool_bytes);
    maintenance_apply(store->maintenance);
    presence_announce(store->presence);
    shares_refresh(store->parts.shares);
}

void store_set_runs_hooks(struct store *store, bool runs_hooks)
{
    presence_set(store->presence, runs_hooks);
}

void store_spare_lapsed_claims(struct store *store, bool spares)
{
    store->parts.spares_lapsed_claims = spares;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    pool_free(store->parts.pool);
    group_commit_close(store->commit);
    maintenance_free(store->maintenance);
    presence_free(store->presence);
    free(store->identity);
    shares_free(store->parts.shares);
    watch_free(store->parts.watch);
    free(store->parts.holder);
    free(store);
}

struct store_parts *store_parts(struct store *store)
{
    return &store->parts;
}

void store_submit(struct store *store, const struct record *record,
                  void (*done)(void *context, enum stored stored), void *context)
{
    group_commit_submit(store->commit, record, done, context);
}

void store_push(struct store *store)
{
    group_commit_push(store->commit);
}

bool store_is_healthy(const struct store *store)
{
    return group_commit_is_healthy(store->commit);
}

struct backlog store_backlog(const struct store *store, const char *endpoint)
{
    return group_commit_backlog(store->commit, endpoint);
}

const char *store_write_failure(const struct store *store)
{
    return group_commit_write_failure(store->commit);
}
