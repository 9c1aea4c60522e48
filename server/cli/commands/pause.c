#include "operations/endpoints/pause.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "store/query/counts.h"

struct order_given {
    const char *endpoint; /* NULL for all */
    bool pauses;
};

static enum exit_code carry_out(struct cli_session *session, void *context)
{
    const struct order_given *order = context;
    char **names;
    enum exit_code code = cli_session_endpoints(session, order->endpoint, &names);
    for (char **name = names; code == EXIT_OK && *name; name++) {
        if ((order->pauses ? pause_hold : pause_lift)(session->client, *name, &session->err) < 0)
            code = cli_session_fail(session);
        else
            output_line("%s %s", order->pauses ? "paused" : "resumed", *name);
    }
    words_free(names);
    return code;
}

static enum exit_code run(const struct invocation *invocation, bool pauses)
{
    struct order_given order = {cli_operand(invocation, 0), pauses};
    if (!order.endpoint == !cli_option(invocation, "all"))
        return cli_fail(EXIT_USAGE, "%s needs either an ENDPOINT or --all",
                        pauses ? "pause" : "resume");
    return cli_session_run(invocation, carry_out, &order);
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
    .operands = "[ENDPOINT]",
    .max_operands = 1,
    .summary = "Hold an endpoint's hooks, while its events are still accepted",
    .details = "Once this has returned, no receiver starts one. Hooks that are running finish.\n"
               "A pause lasts through restarts, until resume.",
    .options = options,
    .run = run_pause,
};

const struct cli_command cli_resume = {
    .name = "resume",
    .operands = "[ENDPOINT]",
    .max_operands = 1,
    .summary = "Let a paused endpoint's hooks run again",
    .options = options,
    .run = run_resume,
};
