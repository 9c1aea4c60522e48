/* foreground.h: runs one job for a command, and waits for it. It stores nothing. */
#ifndef DISPATCH_FOREGROUND_H
#define DISPATCH_FOREGROUND_H
#include "dispatch/ways/way.h"

/* show gets what a hook prints, as it comes, or the start of a target's reply. Ctrl-C ends the
 * hook. Adds the outcome's detail to detail. */
enum attempt_result foreground_run(const struct config *config, const struct endpoint *endpoint,
                                   const struct job *job, void (*show)(struct slice output),
                                   struct buffer *detail);
#endif
