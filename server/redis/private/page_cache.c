#include "redis/private/page_cache.h"
#include "base/memory.h"
#include "os/pool.h"
#include "redis/private/aof.h"

enum {
    DROP_EVERY_BYTES = 8 << 20
};

struct page_cache {
    char *folder;
    struct pool *pool;
    size_t bytes;
    bool is_dropping;
};

static void drop(void *context)
{
    const struct page_cache *cache = context;
    aof_drop_cache(cache->folder);
}

static void on_dropped(void *context)
{
    struct page_cache *cache = context;
    cache->is_dropping = false;
}

struct page_cache *page_cache_new(struct event_base *loop, const char *state_dir)
{
    struct page_cache *cache = memory_zeroed(sizeof *cache);
    cache->folder = memory_format("%s/redis", state_dir);
    cache->pool = pool_new(loop, 1);
    return cache;
}

void page_cache_free(struct page_cache *cache)
{
    if (!cache)
        return;
    pool_free(cache->pool);
    free(cache->folder);
    free(cache);
}

void page_cache_count(struct page_cache *cache, size_t bytes)
{
    cache->bytes += bytes;
    if (cache->bytes < DROP_EVERY_BYTES || cache->is_dropping)
        return;
    cache->bytes = 0;
    cache->is_dropping = true;
    pool_run(cache->pool, drop, on_dropped, cache);
}
