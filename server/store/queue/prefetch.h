/* prefetch.h: how many events to claim ahead. A claim waits for an fsync, so hooks that are quick
 * beside a sync get a reserve, and one sync serves many of them. It reads no clock. */
#ifndef STORE_QUEUE_PREFETCH_H
#define STORE_QUEUE_PREFETCH_H
#include <stdbool.h>
#include <stdint.h>

struct prefetch {             /* starts zeroed */
    int64_t hook_us, sync_us; /* moving averages */
    int64_t streak;           /* hooks that have finished since the last reset or lull */
    int64_t finished_ms;
};

void prefetch_note_hook(struct prefetch *prefetch, int64_t took_us, int64_t now_ms);
void prefetch_note_sync(struct prefetch *prefetch, int64_t took_us); /* one that wrote */
void prefetch_reset(struct prefetch *prefetch);

/* limit is how many hooks may run at once. A reserve follows after a short streak. */
bool prefetch_would_gain(const struct prefetch *prefetch, int64_t limit, int64_t now_ms);
int64_t prefetch_count(const struct prefetch *prefetch, int64_t limit, int64_t now_ms);
/* A claim that no hook has room for is put back after this long. */
int64_t prefetch_patience_ms(const struct prefetch *prefetch);
#endif
