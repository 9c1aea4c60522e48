/* worker_process.h: one process of a worker and its three pipes, from its start to its end. */
#ifndef DISPATCH_WAYS_WORKER_PROCESS_H
#define DISPATCH_WAYS_WORKER_PROCESS_H
#include "dispatch/process/output.h"
#include "dispatch/ways/message.h"

struct worker_process_callbacks {
    bool (*answered)(void *context, const struct answer *answer); /* false: it is only output */
    void (*ending)(void *context);                                /* send it nothing more */
    /* After its last answer. The worker process is freed when this returns. */
    void (*ended)(void *context, const struct ending *ending);
};

struct worker_process {
    struct process *os_process;
    struct event *input;      /* for writing to its standard input; NULL once it is dismissed */
    struct evbuffer *backlog; /* what is still to be written there */
    uint64_t written_bytes;
    struct output *answers, *errors;
    struct transcript transcript;
    bool is_ending;

    const struct config *config;
    char **environment;
    const struct worker_process_callbacks *callbacks;
    void *context;
};

/* Fails only when we are short of descriptors. */
struct worker_process *worker_process_start(struct way_context *shared,
                                            const struct worker_process_callbacks *callbacks,
                                            void *context, struct error *err);
/* Changes when the hook, its environment, its sandbox or a file that it names does. */
uint64_t worker_process_fingerprint(const struct way_context *shared);

/* Copies bytes for its input, and returns their offset there. One turn's bytes share a write. */
uint64_t worker_process_send(struct worker_process *process, struct slice bytes);
uint64_t worker_process_read_bytes(const struct worker_process *process); /* even if it has ended */
/* Closes its input, and ends it if it does not then exit by itself. */
void worker_process_dismiss(struct worker_process *process);
void worker_process_end(struct worker_process *process, int64_t delay_ms, int64_t grace_ms);
#endif
