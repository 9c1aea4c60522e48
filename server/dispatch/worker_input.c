#include "dispatch/worker_input.h"
#include "base/buffer.h"
#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    KEPT_CAPACITY = 256 << 10
};

struct feed {
    struct event *writable;
    struct buffer backlog;
    size_t sent_bytes;      /* of the backlog */
    uint64_t dropped_bytes; /* of the stream, before the backlog */
    void (*broken)(void *context);
    void *context;
};

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct feed *feed = context;
    struct buffer *backlog = &feed->backlog;
    ssize_t written =
        write(fd, backlog->data + feed->sent_bytes, backlog->bytes - feed->sent_bytes);
    if (written < 0 && errno != EAGAIN) {
        feed->broken(feed->context);
        return;
    }
    feed->sent_bytes += written < 0 ? 0 : (size_t)written;
    if (feed->sent_bytes > backlog->bytes / 2) { /* any sooner, a large body would move too often */
        buffer_drop_front(backlog, feed->sent_bytes);
        feed->dropped_bytes += feed->sent_bytes;
        feed->sent_bytes = 0;
    }
    if (backlog->bytes)
        event_add(feed->writable, NULL);
    else if (backlog->capacity > KEPT_CAPACITY)
        buffer_release(backlog);
}

struct feed *feed_open(struct event_base *loop, void (*broken)(void *context), void *context,
                       int *child_fd, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_errno(err, "cannot make a pipe to the worker");
        return NULL;
    }
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *child_fd = ends[0];

    struct feed *feed = memory_zeroed(sizeof *feed);
    feed->writable = memory_checked(event_new(loop, ends[1], EV_WRITE, on_writable, feed));
    feed->broken = broken;
    feed->context = context;
    return feed;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    int fd = event_get_fd(feed->writable);
    event_free(feed->writable);
    close(fd);
    buffer_release(&feed->backlog);
    free(feed);
}

uint64_t feed_add(struct feed *feed, struct slice bytes)
{
    uint64_t offset = feed->dropped_bytes + feed->backlog.bytes;
    if (!feed->backlog.bytes)
        event_active(feed->writable, EV_WRITE, 0);
    buffer_add_slice(&feed->backlog, bytes);
    return offset;
}

uint64_t feed_written_bytes(const struct feed *feed)
{
    return feed->dropped_bytes + feed->sent_bytes;
}

uint64_t feed_read_bytes(const struct feed *feed)
{
    int unread = 0;
    ioctl(event_get_fd(feed->writable), FIONREAD, &unread);
    return feed_written_bytes(feed) - (uint64_t)unread;
}
