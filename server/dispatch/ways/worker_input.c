#include "dispatch/ways/worker_input.h"
#include "base/buffer.h"
#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    KEPT_CAPACITY = 256 << 10
};

struct worker_input {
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
    struct worker_input *input = context;
    struct buffer *backlog = &input->backlog;
    ssize_t written =
        write(fd, backlog->data + input->sent_bytes, backlog->bytes - input->sent_bytes);
    if (written < 0 && errno != EAGAIN) {
        input->broken(input->context);
        return;
    }
    input->sent_bytes += written < 0 ? 0 : (size_t)written;
    if (input->sent_bytes >
        backlog->bytes / 2) { /* any sooner, a large body would move too often */
        buffer_drop_front(backlog, input->sent_bytes);
        input->dropped_bytes += input->sent_bytes;
        input->sent_bytes = 0;
    }
    if (backlog->bytes)
        event_add(input->writable, NULL);
    else if (backlog->capacity > KEPT_CAPACITY)
        buffer_release(backlog);
}

struct worker_input *worker_input_open(struct event_base *loop, void (*broken)(void *context),
                                       void *context, int *child_fd, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_errno(err, "cannot make a pipe to the worker");
        return NULL;
    }
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *child_fd = ends[0];

    struct worker_input *input = memory_zeroed(sizeof *input);
    input->writable = memory_checked(event_new(loop, ends[1], EV_WRITE, on_writable, input));
    input->broken = broken;
    input->context = context;
    return input;
}

void worker_input_close(struct worker_input *input)
{
    if (!input)
        return;
    int fd = event_get_fd(input->writable);
    event_free(input->writable);
    close(fd);
    buffer_release(&input->backlog);
    free(input);
}

uint64_t worker_input_add(struct worker_input *input, struct slice bytes)
{
    uint64_t offset = input->dropped_bytes + input->backlog.bytes;
    if (!input->backlog.bytes)
        event_active(input->writable, EV_WRITE, 0);
    buffer_add_slice(&input->backlog, bytes);
    return offset;
}

uint64_t worker_input_written_bytes(const struct worker_input *input)
{
    return input->dropped_bytes + input->sent_bytes;
}

uint64_t worker_input_read_bytes(const struct worker_input *input)
{
    int unread = 0;
    ioctl(event_get_fd(input->writable), FIONREAD, &unread);
    return worker_input_written_bytes(input) - (uint64_t)unread;
}
