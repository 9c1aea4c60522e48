#include "operations/common/progress.h"

void progress_begin(struct progress *progress, const char *stage, int64_t total)
{
    if (!progress)
        return;
    progress->stage = stage;
    progress->total = total;
    progress->done = 0;
    progress->show(progress);
}

void progress_add(struct progress *progress, int64_t done)
{
    if (!progress)
        return;
    progress->done += done;
    progress->show(progress);
}
