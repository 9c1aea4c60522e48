/* current.h: the problems as a command finds them. */
#ifndef CLI_COMMANDS_ALERTS_CURRENT_H
#define CLI_COMMANDS_ALERTS_CURRENT_H
#include "cli/common/cli_session.h"
#include "problems/problem.h"

/* Asks the running receiver, which knows more than its files show. Without one, it works them out
 * with the session's client, or notes the session's error where there is no client. must_clear
 * first closes `damaged` and `refused`. The caller releases the result. */
struct problems current_problems(struct cli_session *session, bool must_clear);
#endif
