/* shortage.h: who may start how many jobs while we are short of descriptors, tasks or memory.
 * An endpoint that meets a shortage is held to what it has running, and waits in line for more. */
#ifndef DISPATCH_SHORTAGE_H
#define DISPATCH_SHORTAGE_H
#include "os/loop.h"
#include <stdbool.h>
#include <sys/queue.h>

/* One endpoint's part. It starts zeroed, but for context. */
struct allowance {
    void *context;
    int64_t wanted, running;
    bool is_held;
    int64_t held_to;
    int64_t next_log_ms;
    TAILQ_ENTRY(allowance) next;
};

struct shortage_callbacks {
    void (*set_limit)(void *allowance_context, int64_t limit);
    void (*make_room)(void *context); /* called from a timer, for as long as endpoints wait */
};

struct shortage *shortage_new(struct event_base *loop, const struct shortage_callbacks *callbacks,
                              void *context);
void shortage_free(struct shortage *shortage);

void shortage_set_wanted(struct shortage *shortage, struct allowance *allowance, int64_t wanted);
void shortage_note_start(struct allowance *allowance);
/* Each start is followed by one of these two. */
void shortage_note_end(struct shortage *shortage, struct allowance *allowance);
void shortage_note_refusal(struct shortage *shortage, struct allowance *allowance,
                           const char *endpoint, const char *cause);
void shortage_forget(struct shortage *shortage, struct allowance *allowance);
#endif
