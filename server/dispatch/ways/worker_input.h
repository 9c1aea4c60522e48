/* worker_input.h: a worker's standard input: a pipe written without blocking. */
#ifndef DISPATCH_WAYS_WORKER_INPUT_H
#define DISPATCH_WAYS_WORKER_INPUT_H
#include "base/error.h"
#include "base/slice.h"
#include "os/loop.h"

struct worker_input;

/* Makes the pipe, and gives its other end in child_fd. broken: nobody reads it any more. */
struct worker_input *worker_input_open(struct event_base *loop, void (*broken)(void *context),
                                       void *context, int *child_fd, struct error *err);
void worker_input_close(struct worker_input *input); /* drops what is unwritten; accepts NULL */

/* Copies bytes, and returns their offset in the stream. One turn's additions share a write. */
uint64_t worker_input_add(struct worker_input *input, struct slice bytes);
uint64_t worker_input_written_bytes(const struct worker_input *input);
uint64_t worker_input_read_bytes(
    const struct worker_input *input); /* by the other end, even if it has gone */
#endif
