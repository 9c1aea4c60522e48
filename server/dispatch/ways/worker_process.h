/* worker_process.h: one life of a worker: its process and its three pipes. */
#ifndef DISPATCH_WAYS_WORKER_PROCESS_H
#define DISPATCH_WAYS_WORKER_PROCESS_H
#include "dispatch/process/output.h"
#include "dispatch/ways/message.h"
#include "dispatch/ways/way.h"
#include "dispatch/ways/worker_input.h"

struct worker_process_callbacks {
    bool (*answered)(void *context, const struct answer *answer); /* false: it is only output */
    void (*ending)(void *context);                                /* send it nothing more */
    /* After its last answer. The worker process is freed when this returns. */
    void (*ended)(void *context, const struct ending *ending);
};

struct worker_process {
    struct process *process;
    struct worker_input *input; /* NULL once dismissed */
    struct output *answers, *errors;
    struct transcript transcript;
    bool is_ending;

    const struct config *config;
    char **environment;
    uint64_t fingerprint;
    const struct worker_process_callbacks *callbacks;
    void *context;
};

struct worker_process *worker_process_start(struct runner *runner,
                                            const struct worker_process_callbacks *callbacks,
                                            void *context, struct error *err);
/* Whether runner's hook, its environment or a file that it names has changed since the start. */
bool worker_process_is_outdated(const struct worker_process *child, const struct runner *runner);

void worker_process_dismiss(
    struct worker_process *child); /* ends its input, and soon the process */
void worker_process_end(struct worker_process *child, int64_t delay_ms, int64_t grace_ms);
#endif
