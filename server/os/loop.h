/* loop.h: timers and watched descriptors on libevent's loop. */
#ifndef OS_LOOP_H
#define OS_LOOP_H
#include <event2/event.h>
#include <stdint.h>

struct timer;

struct timer *timer_new(struct event_base *loop, void (*fire)(void *context), void *context);
void timer_free(struct timer *timer); /* accepts NULL; a timer may free itself as it fires */

/* Fires once, replacing any earlier time. With 0, it fires in this turn of the loop, after what is
 * already due: work that many callers ask for is then done once. */
void timer_start(struct timer *timer, int64_t delay_ms);
/* Fires in the next turn, once the loop has looked at its sockets again. */
void timer_yield(struct timer *timer);
void timer_stop(struct timer *timer);

/* Calls ready whenever fd can be read. */
struct event *loop_watch(struct event_base *loop, int fd, event_callback_fn ready, void *context);
/* Frees the event and closes its descriptor. Accepts NULL. */
void loop_close(struct event *event);
#endif
