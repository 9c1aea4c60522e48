/* results.h: one endpoint's results that Redis has yet to confirm. They are mirrored in a mapped
 * file, which survives a kill and costs no system calls, so a finished hook does not run again. */
#ifndef STORE_QUEUE_RESULTS_H
#define STORE_QUEUE_RESULTS_H
#include "event/attempt.h"
#include "redis/protocol/command.h"

struct results;

/* Starts with what an earlier run left. */
struct results *results_open(const char *state_dir, const char *endpoint);
void results_close(struct results *results);

/* number is the attempt's, and stored_bytes the size of the event's record and body, or 0 if that
 * is not known. Returns whether it is mirrored, which a full disk can prevent. */
bool results_add(struct results *results, int64_t token, int64_t sync, int64_t number,
                 size_t stored_bytes, const struct attempt *attempt);

/* The most that they can add to attempt logs. */
int64_t results_line_bytes(const struct results *results);
/* Adds them all to a call of queue_sync.lua. Sending a result twice is harmless. */
void results_send(struct results *results, struct command *command);
void results_confirm_sent(struct results *results);
bool results_are_confirmed(const struct results *results);
#endif
