/* exec.h: hook_mode = exec: a process for each event. */
#ifndef DISPATCH_WAYS_EXEC_H
#define DISPATCH_WAYS_EXEC_H
#include "dispatch/ways/way.h"

void exec_start(struct runner *runner, struct claim *claim);
/* Ends and finishes a run of exec_start at once, as process_kill does. */
void exec_kill(struct run *run);
#endif
