/* outage.h: why this receiver cannot use Redis, and since when. The link writes it, and any thread
 * may read it. */
#ifndef REDIS_OUTAGE_H
#define REDIS_OUTAGE_H
#include "base/error.h"
#include <stdbool.h>
#include <stdint.h>

struct outage {
    int64_t since_ms;   /* by the wall clock; 0 while Redis is up */
    int64_t lasted_ms;  /* by the steady clock */
    bool is_refused;    /* waiting will not mend it */
    struct error cause; /* the latest; it never holds a password */
};

struct outage outage_now(void);

/* An outage that is under way keeps its start, and takes the new cause. */
void outage_begin(const char *cause, bool is_refused);
void outage_end(void);
#endif
