#include "cli/common/cli_session.h"
#include "base/memory.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/state_owner.h"
#include "operations/endpoints/names.h"
#include "operations/events/details.h"
#include "os/state_dir.h"
#include <inttypes.h>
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
    if (must_start && state_owner_prepare(config, &session->err) < 0)
        return cli_session_fail(session);
    catch_signals();
    session->client =
        client_open(config, must_start ? START_TIMEOUT_MS : TIMEOUT_MS, &session->err);
    if (!session->client)
        return cli_session_fail(session);
    client_heed(session->client, &is_interrupted);
    return EXIT_OK;
}

void cli_session_tell_omissions(struct cli_session *session)
{
    char **causes = session->omissions.causes;
    while (causes && causes[session->omissions_told])
        cli_fail(EXIT_NO, "%s", causes[session->omissions_told++]);
}

static enum exit_code finish_omissions(struct cli_session *session, enum exit_code code)
{
    int64_t count = session->omissions.count;
    cli_session_tell_omissions(session);
    omissions_release(&session->omissions);
    if (count)
        cli_fail(EXIT_NO, "the result is incomplete, because of %" PRId64 " fault%s", count,
                 output_plural(count));
    return count && code == EXIT_OK ? EXIT_NO : code;
}

enum exit_code cli_session_close(struct cli_session *session, enum exit_code code)
{
    code = finish_omissions(session, code);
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

enum exit_code cli_session_choose(struct cli_session *session, char *const *patterns, char ***names)
{
    session->patterns = patterns;
    if (!(*names = names_known(session->config, session->client, &session->err)))
        return cli_session_fail(session);
    const char *unmatched = names_find_unmatched(*names, patterns);
    if (unmatched)
        return cli_explain_no_endpoint(session->config, *names, unmatched);
    words_keep_chosen(*names, patterns);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation, char *const *patterns,
                          bool takes_one, cli_work_fn *work, void *context)
{
    struct cli_session session;
    char **names = NULL;
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = cli_session_connect(&session);
    if (code == EXIT_OK)
        code = cli_session_choose(&session, patterns, &names);
    if (code == EXIT_OK && takes_one && words_count(names) > 1) {
        char *text = names_text(names);
        code = cli_fail(EXIT_USAGE, "name one endpoint; \"%s\" matches %s", *patterns, text);
        free(text);
    }
    if (code == EXIT_OK)
        code = work(&session, names, context);
    words_free(names);
    return cli_session_close(&session, code);
}

enum exit_code cli_session_run_each(const struct invocation *invocation, size_t operands,
                                    cli_work_fn *work, void *context)
{
    char **patterns = options_endpoints(invocation, operands);
    enum exit_code code = run(invocation, patterns, false, work, context);
    words_free(patterns);
    return code;
}

enum exit_code cli_session_run(const struct invocation *invocation, const char *typed,
                               cli_work_fn *work, void *context)
{
    return run(invocation, (char *[]){(char *)typed, NULL}, true, work, context);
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
                    spooled_any(session->config, session->patterns)
                        ? ", unless it is among those in the spool"
                        : "");
}

enum exit_code cli_session_visit(struct cli_session *session, const char *endpoint, const char *id,
                                 unsigned parts, event_visit_fn *visit, void *context)
{
    struct slice sought = slice_of(id);
    int64_t token;
    if (details_find(session->client, endpoint, &sought, 1, &token, &session->err) < 0)
        return cli_session_fail(session);
    int found =
        token ? events_visit(session->client, endpoint, token, parts, visit, context, &session->err)
              : 0;
    if (found < 0)
        return cli_session_fail(session);
    return found ? EXIT_OK : cli_session_explain_missing(session, endpoint, sought, token);
}
