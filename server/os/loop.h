/* loop.h: timers on libevent's loop, in our units. */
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
#endif
