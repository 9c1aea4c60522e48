/* monitor.h: works out the running receiver's problems each second, off the event loop, and logs
 * each that opens or clears. */
#ifndef PROBLEMS_MONITOR_H
#define PROBLEMS_MONITOR_H
#include "problems/problem.h"
#include "store/store.h"

struct monitor;

/* Both are called on the loop, once for each list. */
struct monitor_callbacks {
    void (*add_known)(void *context, struct problems *known); /* those that only the caller sees */
    void (*found)(void *context, const struct problems *problems);
};

/* Opening and reconfiguring retain config. */
struct monitor *monitor_open(struct event_base *loop, struct store *store,
                             const struct config *config, const struct monitor_callbacks *callbacks,
                             void *context);
void monitor_reconfigure(struct monitor *monitor, const struct config *config);
/* From now on the list stays as it is, since a receiver that stops would see false problems. */
void monitor_stop(struct monitor *monitor);
void monitor_close(struct monitor *monitor); /* accepts NULL */

/* Takes fd over. Writes problems_json there for a list that is begun after this call. With
 * must_clear, it first closes `damaged` and `refused`. */
void monitor_answer(struct monitor *monitor, int fd, bool must_clear);

/* A copy of the latest list, for any thread. It never waits for Redis. The caller releases it. */
struct problems monitor_latest(void);
#endif
