/* descriptors.h: how the limit on open files is divided, so that hooks and senders cannot take
 * what the other needs, nor what Redis and the spool need. */
#ifndef OS_DESCRIPTORS_H
#define OS_DESCRIPTORS_H
#include "base/error.h"
#include <stdbool.h>

/* Counts descriptors that are about to be opened for a hook or a forward. The last quarter of
 * their share goes only to an endpoint's first run, so that a busy one leaves room for the rest. */
int descriptors_take(unsigned count, bool is_first_run, struct error *err);
void descriptors_give_back(unsigned count); /* any thread */

/* A pipe with both ends counted, and closed on exec. */
int descriptors_open_pipe(int ends[2], bool is_first_run, struct error *err);
void descriptors_close(int counted_fd); /* accepts -1; any thread */
#endif
