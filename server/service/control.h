/* control.h: the socket in state_dir over which `reload` reaches the receiver. The request is the
 * secret in control.key, which a sandboxed hook cannot read. The answer is '+' or '-', then lines
 * for people. */
#ifndef SERVICE_CONTROL_H
#define SERVICE_CONTROL_H
#include "base/buffer.h"
#include "base/error.h"
#include "os/loop.h"

struct control;

/* reload adds its lines to report, and returns whether it took effect. */
struct control *control_open(struct event_base *loop, const char *state_dir,
                             bool (*reload)(void *context, struct buffer *report), void *context,
                             struct error *err);
void control_close(struct control *control); /* accepts NULL */

/* The other end. Blocks. */
int control_reload(const char *state_dir, bool *reloaded, struct buffer *report, struct error *err);
#endif
