/* progress.h: lets a long operation report how far it has come. */
#ifndef OPERATIONS_COMMON_PROGRESS_H
#define OPERATIONS_COMMON_PROGRESS_H
#include <stdint.h>

struct progress {
    void (*show)(struct progress *progress);
    const char *stage;   /* "replaying" */
    int64_t done, total; /* total is 0 when it is not known */
    int64_t shown_ms;    /* for show */
};

/* Both accept NULL. */
void progress_begin(struct progress *progress, const char *stage, int64_t total);
void progress_add(struct progress *progress, int64_t done);
#endif
