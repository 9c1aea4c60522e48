/* control.h: the socket in state_dir over which commands reach the receiver. A request is the
 * secret in control.key, which a sandboxed hook cannot read, and then a word, or none to reload.
 * The answer to a reload is '+' or '-', then lines for people. */
#ifndef SERVICE_CONTROL_H
#define SERVICE_CONTROL_H
#include "base/buffer.h"
#include "base/error.h"
#include "os/loop.h"

struct control;

struct control_actions {
    /* Adds its lines to report, and returns whether it took effect. */
    bool (*reload)(void *context, struct buffer *report);
    /* Takes fd over, and answers there. */
    void (*tell_problems)(void *context, int fd, bool must_clear);
};

struct control *control_open(struct event_base *loop, const char *state_dir,
                             const struct control_actions *actions, void *context,
                             struct error *err);
void control_close(struct control *control); /* accepts NULL */

/* The other end. Blocks. */
int control_reload(const char *state_dir, bool *reloaded, struct buffer *report, struct error *err);
int control_problems(const char *state_dir, bool must_clear, struct buffer *answer,
                     struct error *err);
#endif
