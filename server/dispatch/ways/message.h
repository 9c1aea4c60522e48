/* message.h: how an event is put to a hook, and how a worker answers. No I/O. */
#ifndef DISPATCH_WAYS_MESSAGE_H
#define DISPATCH_WAYS_MESSAGE_H
#include "dispatch/ways/way.h"

/* The hook's own variables, then those that describe job, which is NULL for a worker. Borrows from
 * endpoint. The caller frees the result, which is one allocation. */
char **message_environment(const struct endpoint *endpoint, const struct job *job);

/* Adds the line of JSON that a worker reads. */
void message_add_line(struct buffer *out, int64_t seq, const struct job *job);

struct answer {
    int64_t seq;
    enum attempt_result result;
    struct slice why; /* borrowed from the line; its verb if it gives no reason */
};

/* Reads "<seq> ok", "<seq> retry [why]" or "<seq> dead [why]". */
bool message_read_answer(struct slice line, struct answer *answer);
#endif
