/* cli_session.h: what a command needs to work on the store, whether or not a receiver runs. */
#ifndef CLI_COMMON_CLI_SESSION_H
#define CLI_COMMON_CLI_SESSION_H
#include "cli/common/cli.h"
#include "redis/client.h"

struct workplace {
    const struct config *config;
    struct client *client; /* NULL until connected */
    struct error err;
};

/* Loads the configuration without secrets or hooks. Then, as root, becomes the owner of state_dir:
 * open the user's own files first. Closing must follow, whatever is returned. */
enum exit_code workplace_open(struct workplace *place, const struct invocation *invocation);
/* From here on SIGINT, SIGTERM and SIGHUP make the work fail rather than end the process, which may
 * have a private Redis to stop. */
enum exit_code workplace_connect(struct workplace *place);
/* Returns code, unless a signal came: that ends the process now. */
enum exit_code workplace_close(struct workplace *place, enum exit_code code);

/* Opens, connects, calls work and closes. */
enum exit_code workplace_run(const struct invocation *invocation,
                             enum exit_code (*work)(struct workplace *place, void *context),
                             void *context);

enum exit_code workplace_fail(const struct workplace *place); /* prints err */
bool workplace_is_interrupted(void);

/* Sets names to the endpoint typed, in any letter case, or for NULL to all. One that is no longer
 * configured counts too. The caller frees them with words_free. */
enum exit_code workplace_endpoints(struct workplace *place, const char *typed, char ***names);

/* Says why there is no such event, given the token that details_find gave for it. */
enum exit_code workplace_explain_missing(const struct workplace *place, const char *endpoint,
                                         struct slice id, int64_t token);
#endif
