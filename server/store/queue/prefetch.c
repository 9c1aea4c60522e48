#include "store/queue/prefetch.h"
#include <sys/param.h>

enum {
    WINDOW_MS = 64,
    QUICK_FINISHES = 32
};

void pace_count_finish(struct pace *pace, int64_t now_ms)
{
    int64_t window = now_ms / WINDOW_MS;
    if (window != pace->window)
        *pace = (struct pace){window, 0, window == pace->window + 1 ? pace->finished : 0};
    pace->finished++;
}

int64_t pace_ahead(const struct pace *pace, int64_t now_ms)
{
    int64_t finished = MAX(pace->finished, pace->finished_before);
    if (now_ms / WINDOW_MS > pace->window + 1 || finished < QUICK_FINISHES)
        return 0;
    return MIN(finished, PACE_MOST_AHEAD);
}
