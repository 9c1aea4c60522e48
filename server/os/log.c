#include "os/log.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/file.h"
#include "os/thread.h"
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum {
    FIELD_MAX_BYTES = 2048,
    BACKLOG_MAX_BYTES = 4 << 20,
    GATHER_MS = 5,
    LAST_WRITE_S = 1,
};

static const char *const level_names[] = {"debug", "info", "warn", "error"};

static _Atomic enum log_level threshold = LOG_LEVEL_INFO;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t writer;
    bool has_writer;
    enum log_format format;
    struct buffer backlog;
    uint64_t dropped;
    int64_t stamped_ms;
    struct time_text stamp;
} sink = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static bool needs_quotes(struct slice text)
{
    for (size_t i = 0; i < text.bytes; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte <= ' ' || byte > '~' || byte == '"' || byte == '=' || byte == '\\')
            return true;
    }
    return text.bytes == 0;
}

static void add_field(struct buffer *out, const struct log_field *field, bool json)
{
    buffer_add_text(out, json ? ",\"" : " ");
    buffer_add_text(out, field->name);
    buffer_add_text(out, json ? "\":" : "=");

    struct slice text = field->text;
    if (text.bytes > FIELD_MAX_BYTES)
        text.bytes = FIELD_MAX_BYTES;
    if (field->is_number)
        buffer_add_number(out, field->number);
    else if (json || needs_quotes(text))
        text_add_json(out, text);
    else
        buffer_add_slice(out, text);
}

static void add_line(enum log_level level, const char *name, const struct log_field *fields)
{
    int64_t now_ms = clock_wall_ms();
    if (now_ms != sink.stamped_ms) {
        sink.stamp = clock_text(now_ms);
        sink.stamped_ms = now_ms;
    }

    bool json = sink.format == LOG_FORMAT_JSON;
    struct buffer *out = &sink.backlog;
    buffer_add_text(out, json ? "{\"time\":\"" : "");
    buffer_add_text(out, sink.stamp.text);
    buffer_add_text(out, json ? "\",\"level\":\"" : " ");
    buffer_add_text(out, level_names[level]);
    buffer_add_text(out, json ? "\",\"event\":\"" : " ");
    buffer_add_text(out, name);
    buffer_add_text(out, json ? "\"" : "");
    for (; fields->name; fields++)
        add_field(out, fields, json);
    buffer_add_text(out, json ? "}\n" : "\n");
}

static void write_out(struct buffer *lines)
{
    file_write_all(STDERR_FILENO, buffer_slice(lines));
    buffer_clear(lines);
}

void log_line(enum log_level level, const char *name, const struct log_field *fields)
{
    if (level < threshold)
        return;
    pthread_mutex_lock(&sink.lock);
    if (sink.backlog.bytes < BACKLOG_MAX_BYTES)
        add_line(level, name, fields);
    else
        sink.dropped++;
    if (sink.has_writer)
        pthread_cond_signal(&sink.wake);
    else
        write_out(&sink.backlog);
    pthread_mutex_unlock(&sink.lock);
}

void log_configure(enum log_level level, enum log_format format)
{
    threshold = level;
    pthread_mutex_lock(&sink.lock);
    sink.format = format;
    pthread_mutex_unlock(&sink.lock);
}

static void *run_writer(void *unused)
{
    struct buffer lines = {0};
    pthread_mutex_lock(&sink.lock);
    while (sink.has_writer || sink.backlog.bytes) {
        if (!sink.backlog.bytes) {
            pthread_cond_wait(&sink.wake, &sink.lock);
            continue;
        }
        if (sink.dropped)
            add_line(LOG_LEVEL_WARN, "log.dropped",
                     (struct log_field[]){LOG_NUMBER("lines", sink.dropped), {0}});
        sink.dropped = 0;
        struct buffer emptied = lines;
        lines = sink.backlog;
        sink.backlog = emptied;

        pthread_mutex_unlock(&sink.lock);
        write_out(&lines);
        clock_sleep_ms(GATHER_MS);
        pthread_mutex_lock(&sink.lock);
    }
    pthread_mutex_unlock(&sink.lock);
    buffer_release(&lines);
    return unused;
}

void log_start_writer(void)
{
    sink.has_writer = true;
    sink.writer = thread_start(run_writer, NULL);
}

void log_stop_writer(void)
{
    pthread_mutex_lock(&sink.lock);
    sink.has_writer = false;
    pthread_cond_signal(&sink.wake);
    pthread_mutex_unlock(&sink.lock);

    /* A reader that has stopped reading must not keep us from exiting. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LAST_WRITE_S;
    pthread_timedjoin_np(sink.writer, NULL, &deadline);
}

bool log_limit_allows(struct log_limit *limit, unsigned lines_a_second)
{
    int64_t second = clock_steady_ms() / 1000;
    if (second != limit->second) {
        limit->second = second;
        limit->lines = 0;
    }
    if (limit->lines == lines_a_second) {
        limit->suppressed++;
        return false;
    }
    limit->lines++;
    return true;
}
