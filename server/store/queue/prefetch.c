#include "store/queue/prefetch.h"
#include <sys/param.h>

enum {
    WINDOW_MS = 64,
    QUICK_FINISHES = 32
};

void prefetch_count_finish(struct prefetch *prefetch, int64_t now_ms)
{
    int64_t window = now_ms / WINDOW_MS;
    if (window != prefetch->window)
        *prefetch =
            (struct prefetch){window, 0, window == prefetch->window + 1 ? prefetch->finished : 0};
    prefetch->finished++;
}

int64_t prefetch_count(const struct prefetch *prefetch, int64_t now_ms)
{
    int64_t finished = MAX(prefetch->finished, prefetch->finished_before);
    if (now_ms / WINDOW_MS > prefetch->window + 1 || finished < QUICK_FINISHES)
        return 0;
    return MIN(finished, PREFETCH_MOST);
}
