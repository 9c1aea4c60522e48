/* cli_session.h: what a command needs to work on the store, whether or not a receiver runs. */
#ifndef CLI_COMMON_CLI_SESSION_H
#define CLI_COMMON_CLI_SESSION_H
#include "cli/common/cli.h"
#include "store/query/events.h"
#include "store/query/omissions.h"

struct cli_session {
    const struct config *config;
    struct client *client; /* NULL until connected */
    struct error err;
    struct omissions omissions; /* Closing prints them, and turns success into EXIT_NO. */
    size_t omissions_told;
    char *const *patterns; /* those that cli_session_choose was given */
};

/* Loads the configuration without secrets or hooks. Root then becomes the owner of state_dir, so
 * open the user's own files first. The caller closes the session, even after a failure. */
enum exit_code cli_session_open(struct cli_session *session, const struct invocation *invocation);
/* Connects to the store. After this, SIGINT, SIGTERM and SIGHUP make the work fail instead of
 * ending the process, because the process may have a private Redis to stop. */
enum exit_code cli_session_connect(struct cli_session *session);
/* Returns code. If a signal came meanwhile, it ends the process instead. */
enum exit_code cli_session_close(struct cli_session *session, enum exit_code code);

/* Sets names to the endpoints that match, for words_free. Those that are no longer configured count
 * too, but without a client only if they have left files. Fails for a pattern that matches none. */
enum exit_code cli_session_choose(struct cli_session *session, char *const *patterns,
                                  char ***names);

typedef enum exit_code cli_work_fn(struct cli_session *session, char **endpoints, void *context);

/* Opens, connects, calls work and closes. Work gets the endpoints that options_endpoints chooses.
 */
enum exit_code cli_session_run_each(const struct invocation *invocation, size_t operands,
                                    cli_work_fn *work, void *context);
/* The same for work on the one endpoint that was typed. */
enum exit_code cli_session_run(const struct invocation *invocation, const char *typed,
                               cli_work_fn *work, void *context);

/* Prints the omissions that were added since the last call. */
void cli_session_tell_omissions(struct cli_session *session);
enum exit_code cli_session_fail(const struct cli_session *session); /* prints err */
bool cli_session_is_interrupted(void);

/* Says why there is no such event, given the token that details_find gave for it. */
enum exit_code cli_session_explain_missing(const struct cli_session *session, const char *endpoint,
                                           struct slice id, int64_t token);
/* Visits the newest event with that id, or says why there is none. */
enum exit_code cli_session_visit(struct cli_session *session, const char *endpoint, const char *id,
                                 unsigned parts, event_visit_fn *visit, void *context);
#endif
