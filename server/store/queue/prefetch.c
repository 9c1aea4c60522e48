#include "store/queue/prefetch.h"
#include <sys/param.h>

enum {
    QUICK_SYNCS =
        20, /* hooks that finish more than so many syncs apart lose little by waiting for one */
    LEAST_STREAK = 8,
    MOST = 512,
    MOST_CLAIMS = 1024, /* results.c mirrors no more results than this */
    LULL_MS = 1000,
    LEAST_HORIZON_US = 60000,
    LONGEST_SYNC_US = 100000, /* a longer one is a stall, and says nothing about the disk */
};

static int64_t averaged(int64_t average, int64_t sample)
{
    return average ? (7 * average + sample) / 8 : sample;
}

void prefetch_note_hook(struct prefetch *prefetch, int64_t took_us, int64_t now_ms)
{
    if (now_ms - prefetch->finished_ms > LULL_MS)
        prefetch_reset(prefetch);
    prefetch->hook_us = averaged(prefetch->hook_us, took_us);
    prefetch->finished_ms = now_ms;
    prefetch->streak++;
}

void prefetch_note_sync(struct prefetch *prefetch, int64_t took_us)
{
    prefetch->sync_us = averaged(prefetch->sync_us, MIN(took_us, LONGEST_SYNC_US));
}

void prefetch_reset(struct prefetch *prefetch)
{
    prefetch->streak = prefetch->hook_us = 0;
}

/* The reserve is what the hooks get through in this time. It is topped up when half is gone. */
static int64_t horizon_us(const struct prefetch *prefetch)
{
    return MAX(LEAST_HORIZON_US, 4 * prefetch->sync_us);
}

bool prefetch_would_gain(const struct prefetch *prefetch, int64_t limit, int64_t now_ms)
{
    return prefetch->streak > 0 && now_ms - prefetch->finished_ms <= LULL_MS &&
           prefetch->hook_us <= QUICK_SYNCS * prefetch->sync_us * limit;
}

int64_t prefetch_count(const struct prefetch *prefetch, int64_t limit, int64_t now_ms)
{
    if (prefetch->streak < LEAST_STREAK || !prefetch_would_gain(prefetch, limit, now_ms))
        return 0;
    int64_t count = limit * horizon_us(prefetch) / MAX(prefetch->hook_us, 1);
    int64_t most = MIN(MOST, MAX(MOST_CLAIMS - limit, 0));
    return MIN(count, MIN(prefetch->streak, most));
}

int64_t prefetch_patience_ms(const struct prefetch *prefetch)
{
    return horizon_us(prefetch) * 5 / 2 / 1000;
}
