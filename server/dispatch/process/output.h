/* output.h: what a hook prints: logged line by line at a bounded rate, and its end kept. */
#ifndef DISPATCH_PROCESS_OUTPUT_H
#define DISPATCH_PROCESS_OUTPUT_H
#include "base/buffer.h"
#include "os/log.h"
#include "os/loop.h"

/* The record of one process, which may have several pipes. The owner sets the first four. */
struct transcript {
    const char *endpoint;
    struct slice id;                   /* the event's; data is NULL for a worker */
    struct log_limit *limit;           /* shared by the endpoint's hooks */
    void (*show)(struct slice output); /* if set, it gets everything, and the log nothing */
    struct buffer tail;                /* the owner releases it */
    uint64_t total_bytes, unlogged_bytes;
};

/* What came after total_bytes was since_bytes, or the last 8 KB of that. */
struct slice transcript_since(const struct transcript *transcript, uint64_t since_bytes);
/* Logs how much was left out of the log since the last report, if any. */
void transcript_report(struct transcript *transcript);

/* For a pipe that carries more than output. */
struct output_filter {
    /* Sees each line, or a long one's start. Returns whether it took the line for itself. */
    bool (*take)(void *context, struct slice line);
    void (*closed)(void *context);
    void *context;
};

struct output;

/* Takes over the reading end of a pipe from descriptors_open_pipe. Copies filter, which may be
 * NULL. */
struct output *output_open(struct event_base *loop, struct transcript *transcript,
                           const struct output_filter *filter, int fd);
/* Reads what is in the pipe now. */
void output_catch_up(struct output *output);
/* Adds a line that has not ended to the transcript, so that it is not taken for later output. */
void output_keep_unended_line(struct output *output);
/* Catches up, but does not wait for the end: a background child may hold the pipe. Accepts NULL. */
void output_close(struct output *output);
#endif
