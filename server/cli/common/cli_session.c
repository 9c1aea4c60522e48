#include "cli/common/cli_session.h"
#include "base/memory.h"
#include "cli/common/output.h"
#include "operations/endpoints/spooled.h"
#include "os/state_dir.h"
#include "store/query/counts.h"
#include <signal.h>
#include <stdio.h>

enum {
    PATIENCE_MS = 4000,
    START_PATIENCE_MS = 120000, /* for a private Redis to load all that it holds */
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

enum exit_code workplace_open(struct workplace *place, const struct invocation *invocation)
{
    *place = (struct workplace){.config = cli_config(invocation, CONFIG_NEEDS_REDIS)};
    if (!place->config)
        return EXIT_USAGE;
    return state_dir_become_owner(place->config->state_dir, &place->err) < 0 ? workplace_fail(place)
                                                                             : EXIT_OK;
}

enum exit_code workplace_connect(struct workplace *place)
{
    const struct config *config = place->config;
    bool must_start = config_has_private_redis(config) && !state_dir_is_served(config->state_dir);
    catch_signals();
    place->client = client_open(config, must_start ? START_PATIENCE_MS : PATIENCE_MS, &place->err);
    if (!place->client)
        return workplace_fail(place);
    client_heed(place->client, &is_interrupted);
    return EXIT_OK;
}

enum exit_code workplace_close(struct workplace *place, enum exit_code code)
{
    output_end_progress();
    fflush(stdout);
    int ending = ferror(stdout) && output_reader_has_left() ? SIGPIPE : caught_signal;
    client_close(place->client);
    config_release(place->config);
    if (ending) {
        signal(ending, SIG_DFL);
        raise(ending);
    }
    return code;
}

enum exit_code workplace_run(const struct invocation *invocation,
                             enum exit_code (*work)(struct workplace *place, void *context),
                             void *context)
{
    struct workplace place;
    enum exit_code code = workplace_open(&place, invocation);
    if (code == EXIT_OK)
        code = workplace_connect(&place);
    if (code == EXIT_OK)
        code = work(&place, context);
    return workplace_close(&place, code);
}

enum exit_code workplace_fail(const struct workplace *place)
{
    return cli_fail(EXIT_NO, "%s", place->err.message);
}

bool workplace_is_interrupted(void)
{
    return is_interrupted;
}

enum exit_code workplace_endpoints(struct workplace *place, const char *typed, char ***names)
{
    char **all = *names = census_names(place->client, &place->err);
    if (!all)
        return workplace_fail(place);
    if (!typed)
        return EXIT_OK;

    size_t kept = 0;
    for (size_t i = 0; all[i]; i++)
        if (strcasecmp(all[i], typed) == 0)
            all[kept++] = all[i];
        else
            free(all[i]);
    all[kept] = NULL;
    return kept || cli_endpoint(place->config, typed) ? EXIT_OK : EXIT_USAGE;
}

enum exit_code workplace_explain_missing(const struct workplace *place, const char *endpoint,
                                         struct slice id, int64_t token)
{
    if (token)
        return cli_fail(
            EXIT_NO,
            "%s received \"%.*s\" but no longer holds it: it has left the history, or was deleted",
            endpoint, (int)id.bytes, id.data);
    return cli_fail(EXIT_NO, "%s has no event \"%.*s\"%s", endpoint, (int)id.bytes, id.data,
                    spooled_any(place->config) ? ", unless it is among those in the spool" : "");
}
