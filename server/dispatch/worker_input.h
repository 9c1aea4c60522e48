/* worker_input.h: a worker's standard input: a pipe written without blocking. */
#ifndef DISPATCH_WORKER_INPUT_H
#define DISPATCH_WORKER_INPUT_H
#include "base/error.h"
#include "base/slice.h"
#include "os/loop.h"

struct feed;

/* Makes the pipe, and gives its other end in child_fd. broken: nobody reads it any more. */
struct feed *feed_open(struct event_base *loop, void (*broken)(void *context), void *context,
                       int *child_fd, struct error *err);
void feed_close(struct feed *feed); /* drops what is unwritten; accepts NULL */

/* Copies bytes, and returns their offset in the stream. One turn's additions share a write. */
uint64_t feed_add(struct feed *feed, struct slice bytes);
uint64_t feed_written_bytes(const struct feed *feed);
uint64_t feed_read_bytes(const struct feed *feed); /* by the other end, even if it has gone */
#endif
