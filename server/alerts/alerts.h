/* alerts.h: sends what the ledger owes through the hook or forward of [alerts], one at a time. It
 * needs neither Redis nor room on the disk. */
#ifndef ALERTS_ALERTS_H
#define ALERTS_ALERTS_H
#include "config/config.h"
#include "os/loop.h"
#include "problems/problem.h"
#include <sys/types.h>

struct alerts;

/* Opening and reconfiguring retain config. */
struct alerts *alerts_open(struct event_base *loop, const struct config *config, struct error *err);
void alerts_reconfigure(struct alerts *alerts, const struct config *config);
void alerts_stop(struct alerts *alerts); /* an alert under way has a second to finish */
bool alerts_have_stopped(const struct alerts *alerts);
void alerts_close(struct alerts *alerts); /* before the store; accepts NULL */

void alerts_note(struct alerts *alerts, const struct problems *problems);
void alerts_child_ended(struct alerts *alerts, pid_t child, int wait_status);
/* A sentence, while the last alert has failed. Otherwise NULL. */
const char *alerts_failure(const struct alerts *alerts);
#endif
