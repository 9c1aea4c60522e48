/* worker_process.h: one life of a worker: its process and its three pipes. */
#ifndef DISPATCH_WORKER_PROCESS_H
#define DISPATCH_WORKER_PROCESS_H
#include "dispatch/message.h"
#include "dispatch/output.h"
#include "dispatch/run.h"
#include "dispatch/worker_input.h"

struct resident_callbacks {
    bool (*answered)(void *context, const struct answer *answer); /* false: it is only output */
    void (*ending)(void *context);                                /* send it nothing more */
    /* After its last answer. The resident is freed when this returns. */
    void (*ended)(void *context, const struct ending *ending);
};

struct resident {
    struct process *process;
    struct feed *input; /* NULL once dismissed */
    struct output *answers, *errors;
    struct transcript transcript;
    bool is_ending;

    const struct config *config;
    char **environment;
    uint64_t fingerprint;
    const struct resident_callbacks *callbacks;
    void *context;
};

struct resident *resident_start(struct lane *lane, const struct resident_callbacks *callbacks,
                                void *context, struct error *err);
/* Whether lane's hook, its environment or a file that it names has changed since the start. */
bool resident_is_outdated(const struct resident *resident, const struct lane *lane);

void resident_dismiss(struct resident *resident); /* ends its input, and soon the process */
void resident_end(struct resident *resident, int64_t delay_ms, int64_t grace_ms);
#endif
