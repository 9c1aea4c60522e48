#include "cli/common/output.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/common/cli.h"
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PROGRESS_EVERY_MS = 100,
    FIELD_NAME_COLUMNS = 14,
};

#define ERASE_LINE "\r\033[K"

static void show_progress(struct progress *progress)
{
    int64_t now_ms = clock_steady_ms();
    if (now_ms - progress->shown_ms < PROGRESS_EVERY_MS)
        return;
    progress->shown_ms = now_ms;
    fflush(stdout);
    fprintf(stderr, ERASE_LINE "%s", progress->stage);
    if (progress->done || progress->total)
        fprintf(stderr, " %" PRId64, progress->done);
    if (progress->total)
        fprintf(stderr, " of %" PRId64, progress->total);
}

static struct progress progress_line = {.show = show_progress};

struct progress *output_progress(void)
{
    return isatty(STDERR_FILENO) ? &progress_line : NULL;
}

void output_end_progress(void)
{
    if (progress_line.shown_ms)
        fputs(ERASE_LINE, stderr);
    progress_line.shown_ms = 0;
}

static void print_line(FILE *stream, const char *indent, struct slice text, const char *keep)
{
    struct buffer line = {0};
    buffer_add_text(&line, indent);
    text_add_visible(&line, text, keep);
    output_end_progress();
    fprintf(stream, "%s\n", buffer_slice(&line).data);
    buffer_release(&line);
}

void output_json(cJSON *object)
{
    char *line = memory_checked(cJSON_PrintUnformatted(object));
    output_end_progress();
    puts(line);
    free(line);
    cJSON_Delete(object);
}

void output_block(const char *indent, struct slice text)
{
    while (text.bytes) {
        struct slice line = slice_take_until(&text, '\n');
        if (line.bytes && line.data[line.bytes - 1] == '\r')
            line.bytes--;
        print_line(stdout, indent, line, "\t");
    }
}

void output_body(struct slice body)
{
    if (isatty(STDOUT_FILENO))
        output_block("", body);
    else
        fwrite(body.data, 1, body.bytes, stdout);
}

void output_field(const char *name, struct slice value)
{
    char *label = memory_format("%-*s", FIELD_NAME_COLUMNS, name);
    print_line(stdout, label, value, "\t");
    free(label);
}

__attribute__((format(printf, 2, 0))) static void print_formatted(FILE *stream, const char *format,
                                                                  va_list arguments)
{
    char *text = memory_format_list(format, arguments);
    print_line(stream, "", slice_of(text), "\t");
    free(text);
}

void output_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(stdout, format, arguments);
    va_end(arguments);
}

void output_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    print_formatted(stderr, format, arguments);
    va_end(arguments);
}

enum exit_code cli_fail(enum exit_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_format_list(format, arguments);
    va_end(arguments);
    fflush(stdout);
    print_line(stderr, "webhook-receiver: ", slice_of(message), "\n");
    free(message);
    return code;
}

const char *output_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool output_reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

void output_now(struct slice body)
{
    output_body(body);
    fflush(stdout);
}
