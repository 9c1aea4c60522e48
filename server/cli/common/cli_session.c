#include "cli/common/cli_session.h"
#include "base/memory.h"
#include "cli/common/output.h"
#include "operations/endpoints/spooled.h"
#include "os/state_dir.h"
#include "store/query/counts.h"
#include <signal.h>
#include <stdio.h>

enum {
    TIMEOUT_MS = 4000,
    START_TIMEOUT_MS = 120000, /* for a private Redis to load all that it holds */
};

static volatile sig_atomic_t caught_signal;
static atomic_bool is_interrupted;

static void on_signal(int number)
{
    caught_signal = number;
    is_interrupted = true;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    /* A second one ends the process at once. */
    const struct sigaction catching = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], SIG_IGN) != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &catching, NULL);
    signal(SIGPIPE, SIG_IGN);
}

enum exit_code cli_session_open(struct cli_session *session, const struct invocation *invocation)
{
    *session = (struct cli_session){.config = cli_config(invocation, CONFIG_NEEDS_REDIS)};
    if (!session->config)
        return EXIT_USAGE;
    return state_dir_become_owner(session->config->state_dir, &session->err) < 0
               ? cli_session_fail(session)
               : EXIT_OK;
}

enum exit_code cli_session_connect(struct cli_session *session)
{
    const struct config *config = session->config;
    bool must_start = config_has_private_redis(config) && !state_dir_is_served(config->state_dir);
    catch_signals();
    session->client =
        client_open(config, must_start ? START_TIMEOUT_MS : TIMEOUT_MS, &session->err);
    if (!session->client)
        return cli_session_fail(session);
    client_heed(session->client, &is_interrupted);
    return EXIT_OK;
}

enum exit_code cli_session_close(struct cli_session *session, enum exit_code code)
{
    output_end_progress();
    fflush(stdout);
    int ending = ferror(stdout) && output_reader_has_left() ? SIGPIPE : caught_signal;
    client_close(session->client);
    config_release(session->config);
    if (ending) {
        signal(ending, SIG_DFL);
        raise(ending);
    }
    return code;
}

static enum exit_code find_endpoints(struct cli_session *session, const char *typed, char ***names)
{
    char **all = *names = counts_names(session->client, &session->err);
    if (!all)
        return cli_session_fail(session);
    if (!typed)
        return EXIT_OK;

    size_t kept = 0;
    for (size_t i = 0; all[i]; i++)
        if (strcasecmp(all[i], typed) == 0)
            all[kept++] = all[i];
        else
            free(all[i]);
    all[kept] = NULL;
    return kept || cli_endpoint(session->config, typed) ? EXIT_OK : EXIT_USAGE;
}

enum exit_code cli_session_run(const struct invocation *invocation, const char *typed,
                               cli_work_fn *work, void *context)
{
    struct cli_session session;
    char **names = NULL;
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = cli_session_connect(&session);
    if (code == EXIT_OK)
        code = find_endpoints(&session, typed, &names);
    if (code == EXIT_OK)
        code = work(&session, names, context);
    words_free(names);
    return cli_session_close(&session, code);
}

enum exit_code cli_session_fail(const struct cli_session *session)
{
    return cli_fail(EXIT_NO, "%s", session->err.message);
}

bool cli_session_is_interrupted(void)
{
    return is_interrupted;
}

enum exit_code cli_session_explain_missing(const struct cli_session *session, const char *endpoint,
                                           struct slice id, int64_t token)
{
    if (token)
        return cli_fail(
            EXIT_NO,
            "%s received \"%.*s\" but no longer holds it: it has left the history, or was deleted",
            endpoint, (int)id.bytes, id.data);
    return cli_fail(EXIT_NO, "%s has no event \"%.*s\"%s", endpoint, (int)id.bytes, id.data,
                    spooled_any(session->config) ? ", unless it is among those in the spool" : "");
}
