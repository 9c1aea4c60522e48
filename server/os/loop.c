#include "os/loop.h"
#include "base/memory.h"
#include <unistd.h>

struct timer {
    struct event *event;
    void (*fire)(void *context);
    void *context;
};

static void on_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct timer *timer = context;
    timer->fire(timer->context);
}

struct timer *timer_new(struct event_base *loop, void (*fire)(void *context), void *context)
{
    struct timer *timer = memory_zeroed(sizeof *timer);
    *timer = (struct timer){memory_checked(evtimer_new(loop, on_due, timer)), fire, context};
    return timer;
}

void timer_free(struct timer *timer)
{
    if (!timer)
        return;
    event_free(timer->event);
    free(timer);
}

void timer_start(struct timer *timer, int64_t delay_ms)
{
    if (delay_ms > 0)
        evtimer_add(timer->event, (&(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000}));
    else
        event_active(timer->event, EV_TIMEOUT, 0);
}

void timer_yield(struct timer *timer)
{
    evtimer_add(timer->event, &(struct timeval){0});
}

void timer_stop(struct timer *timer)
{
    event_del(timer->event);
}

struct event *loop_watch(struct event_base *loop, int fd, event_callback_fn ready, void *context)
{
    struct event *event = memory_checked(event_new(loop, fd, EV_READ | EV_PERSIST, ready, context));
    event_add(event, NULL);
    return event;
}

void loop_close(struct event *event)
{
    if (!event)
        return;
    int fd = event_get_fd(event);
    event_free(event);
    close(fd);
}
