#include "operations/endpoints/pause.h"
#include "base/words.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"

enum {
    MOST_LINES = 10
};

static enum exit_code set_paused(struct cli_session *session, char **names, void *context)
{
    const bool *pauses = context;
    const char *done = *pauses ? "paused" : "resumed";
    size_t count = words_count(names);
    if (pause_set_each(session->client, names, *pauses, count > 1 ? &session->omissions : NULL,
                       &session->err) < 0)
        return cli_session_fail(session);
    if (session->omissions.count)
        output_line("%s all but those named below", done);
    else if (count > MOST_LINES)
        output_line("%s %zu endpoints", done, count);
    else
        for (char **name = names; *name; name++)
            output_line("%s %s", done, *name);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation, bool pauses)
{
    const char *endpoint = cli_operand(invocation, 0);
    if (!endpoint == !cli_option(invocation, "all"))
        return cli_fail(EXIT_USAGE, "%s needs either an ENDPOINT or --all",
                        pauses ? "pause" : "resume");
    return cli_session_run_each(invocation, SIZE_MAX, set_paused, &pauses);
}

static enum exit_code run_pause(const struct invocation *invocation)
{
    return run(invocation, true);
}

static enum exit_code run_resume(const struct invocation *invocation)
{
    return run(invocation, false);
}

static const struct cli_option options[] = {{"all", 0, NULL, "every endpoint"}, {0}};

const struct cli_command cli_pause = {
    .name = "pause",
    .operands = "[ENDPOINT...]",
    .max_operands = SIZE_MAX,
    .summary = "Hold an endpoint's hooks, while its events are still accepted",
    .details = "Once this has returned, no receiver starts one. Hooks that are running finish.\n"
               "A pause lasts through restarts, until resume.",
    .options = options,
    .run = run_pause,
};

const struct cli_command cli_resume = {
    .name = "resume",
    .operands = "[ENDPOINT...]",
    .max_operands = SIZE_MAX,
    .summary = "Let a paused endpoint's hooks run again",
    .options = options,
    .run = run_resume,
};
