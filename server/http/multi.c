#include "http/multi.h"
#include "base/memory.h"
#include <sys/queue.h>
#include <unistd.h>

/* libcurl has us stop watching a connection after each request, and start again for the next. To
 * save those system calls, the watch on a connection that is kept only becomes idle. */
struct watch {
    LIST_ENTRY(watch) next; /* while it is idle */
    struct multi *multi;
    struct event *event;
    bool is_idle;
};

struct multi {
    struct event_base *loop;
    CURLM *handle;
    struct timer *timer;
    multi_done_fn *done;
    LIST_HEAD(, watch) idle_watches;
};

static void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    event_free(watch->event);
    free(watch);
}

/* Returns NULL if that socket has none. */
static struct watch *take_idle_watch(struct multi *multi, curl_socket_t fd)
{
    struct watch *watch = LIST_FIRST(&multi->idle_watches);
    while (watch && event_get_fd(watch->event) != fd)
        watch = LIST_NEXT(watch, next);
    if (watch) {
        LIST_REMOVE(watch, next);
        watch->is_idle = false;
    }
    return watch;
}

static void advance(struct multi *multi, curl_socket_t fd, int ready)
{
    int count;
    curl_multi_socket_action(multi->handle, fd, ready, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(multi->handle, &count));)
        multi->done(message->easy_handle, message->data.result);
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
    const struct watch *watch = context;
    if (watch->is_idle) /* The peer has closed it, as libcurl will find out. */
        watch_free(take_idle_watch(watch->multi, fd));
    else
        advance(watch->multi, fd,
                (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static struct watch *watch_new(struct multi *multi, curl_socket_t fd, short what)
{
    struct watch *watch = memory_zeroed(sizeof *watch);
    watch->multi = multi;
    watch->event = memory_checked(event_new(multi->loop, fd, what, on_ready, watch));
    event_add(watch->event, NULL);
    return watch;
}

/* Other sockets, such as a name lookup's, may be closed without close_socket. */
static bool is_kept_connection(CURL *curl, curl_socket_t fd)
{
    curl_socket_t kept = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &kept);
    return kept == fd;
}

static int watch_socket(CURL *curl, curl_socket_t fd, int wanted, void *context, void *assigned)
{
    struct multi *multi = context;
    struct watch *watch = assigned ? assigned : take_idle_watch(multi, fd);
    if (wanted != CURL_POLL_REMOVE) {
        short what = (short)((wanted & CURL_POLL_IN ? EV_READ : 0) |
                             (wanted & CURL_POLL_OUT ? EV_WRITE : 0) | EV_PERSIST);
        if (!watch || event_get_events(watch->event) != what) {
            watch_free(watch);
            watch = watch_new(multi, fd, what);
        }
        curl_multi_assign(multi->handle, fd, watch);
    } else if (watch && is_kept_connection(curl, fd)) {
        watch->is_idle = true;
        LIST_INSERT_HEAD(&multi->idle_watches, watch, next);
    } else {
        watch_free(watch);
    }
    return 0;
}

static int close_socket(void *context, curl_socket_t fd)
{
    watch_free(take_idle_watch(context, fd));
    return close(fd);
}

static void on_timer(void *context)
{
    advance(context, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *handle, long delay_ms, void *context)
{
    (void)handle;
    struct multi *multi = context;
    if (delay_ms < 0)
        timer_stop(multi->timer);
    else if (delay_ms == 0)
        timer_yield(multi->timer);
    else
        timer_start(multi->timer, delay_ms);
    return 0;
}

void multi_add(struct multi *multi, CURL *curl)
{
    curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(curl, CURLOPT_CLOSESOCKETDATA, multi);
    if (curl_multi_add_handle(multi->handle, curl) != CURLM_OK)
        memory_checked(NULL);
}

void multi_remove(struct multi *multi, CURL *curl)
{
    curl_multi_remove_handle(multi->handle, curl);
}

struct multi *multi_new(struct event_base *loop, int64_t connections, multi_done_fn *done)
{
    curl_global_init(CURL_GLOBAL_DEFAULT); /* only the first call does anything */
    struct multi *multi = memory_zeroed(sizeof *multi);
    *multi = (struct multi){.loop = loop,
                            .handle = memory_checked(curl_multi_init()),
                            .timer = timer_new(loop, on_timer, multi),
                            .done = done};
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)connections);
    return multi;
}

void multi_free(struct multi *multi)
{
    curl_multi_cleanup(multi->handle);
    timer_free(multi->timer);
    free(multi);
}
