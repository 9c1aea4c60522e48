/* page_cache.h: keeps the private Redis's append-only file out of memory as it grows. */
#ifndef REDIS_PRIVATE_PAGE_CACHE_H
#define REDIS_PRIVATE_PAGE_CACHE_H
#include "os/loop.h"

struct page_cache;

struct page_cache *page_cache_new(struct event_base *loop, const char *state_dir);
void page_cache_free(struct page_cache *cache); /* accepts NULL */

/* About that many more bytes have been written. */
void page_cache_count(struct page_cache *cache, size_t bytes);
#endif
