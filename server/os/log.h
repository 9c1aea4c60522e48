/* log.h: one line per happening on standard error: a fixed name, then fields. Any thread may log.
 *
 *     log_info("hook.done", LOG_TEXT("id", id), LOG_NUMBER("attempt", 2));
 */
#ifndef OS_LOG_H
#define OS_LOG_H
#include "base/slice.h"
#include <stdint.h>

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
};

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
};

struct log_field {
    const char *name;
    bool is_number;
    int64_t number;
    struct slice text; /* escaped, and cut at 2 KB */
};

#define LOG_SLICE(key, value) ((struct log_field){.name = (key), .text = (value)})
#define LOG_TEXT(key, value) LOG_SLICE(key, slice_of(value))
#define LOG_NUMBER(key, value)                                                                     \
    ((struct log_field){.name = (key), .is_number = true, .number = (int64_t)(value)})

#define log_at(level, name, ...) log_line(level, name, (struct log_field[]){__VA_ARGS__, {0}})
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

void log_line(enum log_level level, const char *name, const struct log_field *fields);
void log_configure(enum log_level level, enum log_format format);

/* Between these two a thread does the writing, so that a slow reader never stalls the caller. */
void log_start_writer(void);
void log_stop_writer(void);

/* Bounds a kind of line that others can cause. Starts zeroed; for one thread. */
struct log_limit {
    int64_t second;
    unsigned lines;
    uint64_t suppressed; /* the owner reports and resets it */
};

bool log_limit_allows(struct log_limit *limit, unsigned lines_a_second);
#endif
