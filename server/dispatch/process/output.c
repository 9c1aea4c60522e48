#include "dispatch/process/output.h"
#include "base/memory.h"
#include "os/descriptors.h"
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 8 << 10,
    LINE_MAX_BYTES = 2048, /* a longer line is logged in pieces */
    LINES_A_SECOND = 200,
    READ_BYTES = 32 << 10, /* in one turn of the loop, so that a flood leaves room for the rest */
};

struct output {
    struct event *readable; /* NULL once the pipe has ended */
    struct transcript *transcript;
    struct output_filter filter;
    struct buffer line; /* not yet ended */
    size_t kept_bytes;  /* of that line, which the transcript has already */
    bool is_mid_line;   /* a piece of it has been passed on */
    bool is_muted;      /* for the rest of this read */
};

static struct slice last_bytes(struct slice text, uint64_t bytes)
{
    size_t kept = (size_t)MIN(text.bytes, bytes);
    return (struct slice){text.data + text.bytes - kept, kept};
}

static void keep(struct transcript *transcript, struct slice text)
{
    struct buffer *tail = &transcript->tail;
    if (tail->bytes > (size_t)2 * KEPT_BYTES)
        buffer_drop_front(tail, tail->bytes - KEPT_BYTES);
    buffer_add_slice(tail, last_bytes(text, KEPT_BYTES));
    transcript->total_bytes += text.bytes;
}

struct slice transcript_since(const struct transcript *transcript, uint64_t since_bytes)
{
    return last_bytes(buffer_slice(&transcript->tail),
                      MIN(transcript->total_bytes - since_bytes, KEPT_BYTES));
}

static void log_from(const struct transcript *transcript, const char *name, struct log_field field)
{
    struct log_field endpoint = LOG_TEXT("endpoint", transcript->endpoint);
    if (transcript->id.data)
        log_info(name, endpoint, LOG_SLICE("id", transcript->id), field);
    else
        log_info(name, endpoint, field);
}

void transcript_report(struct transcript *transcript)
{
    if (transcript->unlogged_bytes)
        log_from(transcript, "hook.output_dropped",
                 LOG_NUMBER("bytes", transcript->unlogged_bytes));
    transcript->unlogged_bytes = 0;
}

static struct slice without_line_end(struct slice text)
{
    while (text.bytes && (text.data[text.bytes - 1] == '\n' || text.data[text.bytes - 1] == '\r'))
        text.bytes--;
    return text;
}

void output_keep_unended_line(struct output *output)
{
    if (output->line.bytes > output->kept_bytes)
        keep(output->transcript,
             last_bytes(buffer_slice(&output->line), output->line.bytes - output->kept_bytes));
    output->kept_bytes = output->line.bytes;
}

static void pass_on_line(struct output *output)
{
    struct transcript *transcript = output->transcript;
    struct slice piece = buffer_slice(&output->line), line = without_line_end(piece);
    bool is_taken = !output->is_mid_line && output->filter.take &&
                    output->filter.take(output->filter.context, line);
    output->is_mid_line = piece.data[piece.bytes - 1] != '\n';
    if (!is_taken && transcript->show) {
        output_keep_unended_line(output);
        transcript->show(piece);
    } else if (!is_taken) {
        output_keep_unended_line(output);
        output->is_muted = output->is_muted || !log_limit_allows(transcript->limit, LINES_A_SECOND);
        if (output->is_muted) {
            transcript->unlogged_bytes += piece.bytes;
        } else if (line.bytes) {
            transcript_report(transcript);
            log_from(transcript, "hook.output", LOG_SLICE("line", line));
        }
    }
    buffer_clear(&output->line);
    output->kept_bytes = 0;
}

static void split_lines(struct output *output, struct slice text)
{
    output->is_muted = false;
    while (text.bytes && (!output->is_muted || output->filter.take)) {
        size_t room = MIN(text.bytes, LINE_MAX_BYTES - output->line.bytes);
        const char *end = memchr(text.data, '\n', room);
        size_t bytes = end ? (size_t)(end - text.data) + 1 : room;
        buffer_add(&output->line, text.data, bytes);
        text = last_bytes(text, text.bytes - bytes);
        if (end || output->line.bytes == LINE_MAX_BYTES)
            pass_on_line(output);
    }
    if (text.bytes) { /* a flood, whose lines nobody needs */
        keep(output->transcript, text);
        output->transcript->unlogged_bytes += text.bytes;
    }
}

static void close_pipe(struct output *output)
{
    if (output->line.bytes)
        pass_on_line(output);
    loop_close(output->readable);
    descriptors_give_back(1);
    output->readable = NULL;
}

static ssize_t read_some(struct output *output)
{
    char text[READ_BYTES];
    ssize_t got = read(event_get_fd(output->readable), text, sizeof text);
    if (got > 0)
        split_lines(output, (struct slice){text, (size_t)got});
    return got;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct output *output = context;
    if (read_some(output) != 0)
        return;
    close_pipe(output);
    if (output->filter.closed)
        output->filter.closed(output->filter.context);
}

struct output *output_open(struct event_base *loop, struct transcript *transcript,
                           const struct output_filter *filter, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    struct output *output = memory_zeroed(sizeof *output);
    output->transcript = transcript;
    output->filter = filter ? *filter : (struct output_filter){0};
    output->readable = loop_watch(loop, fd, on_readable, output);
    return output;
}

void output_catch_up(struct output *output)
{
    int waiting = 0;
    if (output->readable)
        ioctl(event_get_fd(output->readable), FIONREAD, &waiting);
    for (ssize_t left = waiting, got = 1; left > 0 && got > 0; left -= got)
        got = read_some(output);
}

void output_close(struct output *output)
{
    if (!output)
        return;
    output_catch_up(output);
    if (output->readable)
        close_pipe(output);
    buffer_release(&output->line);
    free(output);
}
