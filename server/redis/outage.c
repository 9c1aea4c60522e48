#include "redis/outage.h"
#include "base/clock.h"
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct outage current;
static int64_t began_steady_ms;

struct outage outage_now(void)
{
    pthread_mutex_lock(&lock);
    struct outage outage = current;
    outage.lasted_ms = outage.since_ms ? clock_steady_ms() - began_steady_ms : 0;
    pthread_mutex_unlock(&lock);
    return outage;
}

void outage_begin(const char *cause, bool is_refused)
{
    pthread_mutex_lock(&lock);
    if (!current.since_ms) {
        current.since_ms = clock_wall_ms();
        began_steady_ms = clock_steady_ms();
    }
    current.is_refused = is_refused;
    error_set(&current.cause, "%s", cause);
    pthread_mutex_unlock(&lock);
}

void outage_end(void)
{
    pthread_mutex_lock(&lock);
    current = (struct outage){0};
    pthread_mutex_unlock(&lock);
}
