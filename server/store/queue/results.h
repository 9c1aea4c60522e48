/* results.h: one endpoint's results that Redis has yet to confirm. They are mirrored in a mapped
 * file, which outlasts a kill at no cost in system calls, so a hook that finished does not run
 * again. */
#ifndef STORE_QUEUE_RESULTS_H
#define STORE_QUEUE_RESULTS_H
#include "event/attempt.h"
#include "redis/protocol/command.h"

struct results;

/* Which claim a result belongs to. */
struct claim_key {
    int64_t token, sync, attempt;
};

enum {
    RESULTS_MIRRORED = 1024
}; /* the newest so many */

/* Starts with what an earlier run left. */
struct results *results_open(const char *state_dir, const char *endpoint);
void results_close(struct results *results);

/* Returns whether it is mirrored, which a full disk can prevent. */
bool results_add(struct results *results, struct claim_key key, const struct attempt *attempt);

/* Adds their count, then all of them, as queue_sync.lua reads them. Sending one twice is harmless.
 */
void results_send(struct results *results, struct command *command);
void results_confirm_sent(struct results *results);
bool results_are_confirmed(const struct results *results);
#endif
